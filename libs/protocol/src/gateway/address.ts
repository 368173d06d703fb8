/** An agent does what its hub says, so only on its own machine may it dial without TLS. */
export function gatewayUrlProblem(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const isLocal = url?.protocol === 'ws:' && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  if (url && (url.protocol === 'wss:' || isLocal) && !url.username && !url.password && !url.hash)
    return undefined;
  return 'must be a URL like wss://gateway.example.com, with no password; ws:// is only for loopback';
}
