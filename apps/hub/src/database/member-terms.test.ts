import { expect, it } from 'vitest';
import { CLUSTER_CONDITIONS } from '#api';
import { AgentKey, invitation, MEMBERSHIP, tokenHash } from '#protocol/gateway';
import {
  admittanceOf,
  besideKlusterlet,
  hasKlusterlet,
  recordingOf,
  withAgentsWord,
} from './member-terms.js';

const [held, proposed] = [new AgentKey().publicKey, new AgentKey().publicKey];
const { token, annotations } = invitation(1000);
const cluster = (more = {}, spec = { hubAcceptsClient: true }) => ({
  metadata: { name: 'edge', annotations: { ...annotations, [MEMBERSHIP.agentKey]: held, ...more } },
  spec,
});

it('admits nobody for a cluster that is not accepted, uses no gateway, or has unreadable annotations', () => {
  expect(admittanceOf(cluster())).toMatchObject({ key: held, token: tokenHash(token), tokenUntilMs: 1000 });
  expect(admittanceOf(cluster({}, { hubAcceptsClient: false }))).toBeUndefined();
  expect(admittanceOf(cluster({ [MEMBERSHIP.transport]: 'other' }))).toBeUndefined();
  const garbled = { [MEMBERSHIP.agentKey]: 'key', [MEMBERSHIP.joinToken]: `${tokenHash(token)} never` };
  expect(admittanceOf(cluster(garbled))).toMatchObject({ key: null, token: null });
});

it.each([
  ['its token', tokenHash(token), { [MEMBERSHIP.agentKey]: proposed, [MEMBERSHIP.joinToken]: null }],
  ['its key', held, { [MEMBERSHIP.agentKey]: proposed }],
  ['what it no longer has', tokenHash('revoked'), undefined],
])('records a key by what the ManagedCluster vouches for: %s', (_, proposedBy, expected) => {
  expect(recordingOf(cluster(), { proposedKey: proposed, proposedBy })).toEqual(expected);
});

it.each([
  ['True', 'False', 'False'],
  ['False', undefined, 'True'],
  ['Unknown', 'True', 'Unknown'],
  ['Unknown', 'False', 'Unknown'],
])('Available %s, of which the agent says %s, becomes %s', (before, said, expected) => {
  const having = (status?: string) => ({
    conditions: status ? [{ type: CLUSTER_CONDITIONS.available, status, reason: 'R', message: '' }] : [],
  });
  expect(withAgentsWord(having(before), having(said), 0).conditions).toMatchObject([{ status: expected }]);
});

it('keeps what an agent leaves out, drops what it says is empty, and takes no other condition', () => {
  const status = { version: { kubernetes: 'v1' }, clusterClaims: [{ name: 'a', value: 'b' }] };
  const conditions = [{ type: CLUSTER_CONDITIONS.accepted, status: 'True', reason: 'R', message: '' }];
  expect(withAgentsWord(status, { clusterClaims: [], conditions }, 0)).toEqual({ version: status.version });
});

it.each([
  ['none', undefined, false],
  ['one that the hub saw renewed', { renewedAtMs: 60_000 }, true],
  ['one that the hub found in a list', { renewTime: new Date(60_000).toISOString() }, true],
  ['one that has been silent for five periods', { renewedAtMs: 50_000 }, false],
])('tells a klusterlet by its Lease: %s', (_, lease, expected) => {
  expect(hasKlusterlet(lease, 10, 100_000)).toBe(expected);
});

it('leaves all but a conflict of agents to a klusterlet', () => {
  const down = { type: CLUSTER_CONDITIONS.available, status: 'False', reason: 'R', message: '' };
  const conflict = { type: CLUSTER_CONDITIONS.agentConflict, status: 'True', message: 'two' };
  const status = { version: { kubernetes: 'v1' }, conditions: [down] };
  const said = { version: { kubernetes: 'v2' }, conditions: [conflict] };
  expect(withAgentsWord(status, besideKlusterlet(status, said), 0)).toMatchObject({
    version: status.version,
    conditions: [down, conflict],
  });
});
