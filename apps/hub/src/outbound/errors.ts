/** A call that was refused or failed. The message is fit for a status: it holds no URL, secret or reply. */
export class OutboundError extends Error {
  override readonly name = 'OutboundError';
}
