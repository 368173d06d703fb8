/** The token in what someone pasted, or undefined if no HTTP header could carry it. */
export function tokenIn(pasted: string): string | undefined {
  // A terminal breaks a long token into lines.
  const token = pasted.replace(/^\s*Bearer\s+/i, '').replace(/\s/g, '');
  return /^[!-~]+$/.test(token) ? token : undefined;
}

/** The token in a sign-in link's fragment. A plus stays a plus, since base64 holds them. */
export function tokenInFragment(fragment: string): string | undefined {
  return new URLSearchParams(fragment.replace(/^#/, '').replaceAll('+', '%2B')).get('token') ?? undefined;
}
