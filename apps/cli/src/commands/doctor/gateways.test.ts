import { expect, it } from 'vitest';
import { AgentKey, invitation, MEMBERSHIP } from '#protocol/gateway';
import { judgeStore } from './database.js';
import { judgeMemberships } from './gateways.js';

const key = { [MEMBERSHIP.agentKey]: new AgentKey().publicKey };
const over = (transport: string) => ({ [MEMBERSHIP.transport]: transport });

it.each([
  ['uses the API server', {}, /^$/],
  ['has joined', { ...over('gateway'), ...key }, /^$/],
  ['is invited', invitation(2000).annotations, /^$/],
  ['let its token expire', invitation(500).annotations, /^There is no key for edge/],
  ['lost its key', over('gateway'), /^There is no key for edge/],
  ['lost its transport', key, /erased or mistyped on edge/],
  ['has a mistyped transport', over('Gateway'), /erased or mistyped on edge/],
])('judges a cluster that %s', (_, annotations, expected) => {
  const findings = judgeMemberships([{ metadata: { name: 'edge', annotations } }], 1000);
  expect(findings.map(({ message }) => message).join()).toMatch(expected);
});

it.each([
  [{}, /^ok/],
  [{ isStandby: true }, /^problem It is a standby/],
  [{ store: undefined }, /^problem No hub has ever/],
  [{ store: { hub: 'theirs', isOpen: true } }, /^problem It belongs to another hub/],
  [{ store: { hub: 'ours', isOpen: false } }, /^problem It has been restarted/],
  [{ hubs: 0 }, /^problem No hub is connected/],
  [{ freeConnections: 6 }, /^warning It has room for 6/],
])('judges a database with %j', (fault, expected) => {
  const sound = { isStandby: false, freeConnections: 50, hubs: 2, store: { hub: 'ours', isOpen: true } };
  const [{ status, message }] = judgeStore({ ...sound, ...fault }, 'ours');
  expect(`${status} ${message}`).toMatch(expected);
});
