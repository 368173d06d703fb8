import { expect, it } from 'vitest';
import { readToken, renewalDelayMs, tokensToTry } from './token-choice.js';

function jwt(claims: object) {
  return `header.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.signature`;
}

function token(iat: number, { cluster = 'c1', lifetimeSeconds = 600 } = {}) {
  const sub = `system:serviceaccount:${cluster}:tranche-agent`;
  return readToken(jwt({ sub, iat, exp: iat + lifetimeSeconds }))!;
}

it.each([
  ['no token', undefined],
  ['a static token', 'abc123'],
  ['a token that never expires', jwt({ sub: 'system:serviceaccount:c1:tranche-agent' })],
  ["a person's token", jwt({ sub: 'alice', iat: 1, exp: 2 })],
  ['a payload that is no object', 'a.bnVsbA.c'],
])('cannot renew %s', (_, text) => {
  expect(readToken(text)).toBeUndefined();
});

it.each([
  ['the renewed token first', token(200), [200, 100]],
  ['the token of a later join first', token(50), [100, 50]],
  ['no token of another cluster', token(200, { cluster: 'c2' }), [100]],
  ['the joined token alone at first', undefined, [100]],
])('tries %s', (_, renewed, order) => {
  expect(tokensToTry(token(100), renewed).map(({ issuedAtSeconds }) => issuedAtSeconds)).toEqual(order);
});

it.each([
  [600, 0, 150_000],
  [86_400, 0, 3_600_000],
  [86_400, 1, 2_700_000],
])('renews a token of %i s, by chance %i, after %i ms', (lifetimeSeconds, chance, delayMs) => {
  expect(renewalDelayMs(token(0, { lifetimeSeconds }), chance)).toBe(delayMs);
});
