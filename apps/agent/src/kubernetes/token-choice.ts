import { sameJson } from '#api';
import { tokenClaims, type TokenClaims } from '#kube';

export interface Token extends TokenClaims {
  text: string;
}

const HOUR_MS = 3_600_000;

export function readToken(text: string | undefined): Token | undefined {
  const claims = tokenClaims(text ?? '');
  return claims && text ? { ...claims, text } : undefined;
}

/**
 * The order in which to try the token that the cluster joined with and the one that the agent renewed:
 * the later first. Both times are the hub's, so the agent's clock plays no part.
 */
export function tokensToTry(joined: Token, renewed: Token | undefined): [Token, ...Token[]] {
  if (!renewed || !sameJson(renewed.account, joined.account)) return [joined];
  return renewed.issuedAtSeconds >= joined.issuedAtSeconds ? [renewed, joined] : [joined, renewed];
}

/** Early, because what is left of a token's life is how long the cluster may be offline. `chance` is 0 to 1. */
export function renewalDelayMs({ lifetimeSeconds }: TokenClaims, chance: number): number {
  return Math.min(HOUR_MS, (lifetimeSeconds * 1000) / 4) * (1 - chance / 4);
}
