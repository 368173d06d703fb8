import { REST_LIMITS } from '#steering/vocabulary';

/** The most that the sign-in field takes. What it cuts off is then still too long to pass for a token. */
export const MOST_PASTED = REST_LIMITS.tokenLength * 2;

/** The token in what someone pasted, or why no request could carry it. */
export function tokenIn(pasted: string): { token: string; fault?: undefined } | { fault: string } {
  // A terminal breaks a long token into lines.
  const token = pasted.replace(/^\s*Bearer\s+/i, '').replace(/\s/g, '');
  if (token.length > REST_LIMITS.tokenLength)
    return {
      fault: `This is too long for a token, which has at most ${REST_LIMITS.tokenLength} characters.`,
    };
  return /^[!-~]+$/.test(token)
    ? { token }
    : { fault: 'A token holds only ASCII letters, digits and signs.' };
}

/** The token in a sign-in link's fragment. A plus stays a plus, since base64 holds them. */
export function tokenInFragment(fragment: string): string | undefined {
  return new URLSearchParams(fragment.replace(/^#/, '').replaceAll('+', '%2B')).get('token') ?? undefined;
}
