/** The hub's refusal, or with status 0 a failure to reach it. */
export class HubError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function statusOf(error: unknown): number {
  return error instanceof HubError ? error.status : 0;
}

/** The hub has answered, and asking again at once would get the same answer. */
export function isRefusal(error: unknown): boolean {
  const status = statusOf(error);
  return status >= 400 && status < 500 && status !== 429;
}
