import { expect, it } from 'vitest';
import { CLUSTER_CONDITIONS, TAINTS } from '#api';
import { CAPABILITIES, OCM_AGENT } from '#protocol';
import { managedCluster } from '../test/builders.js';
import { clusterView, isOutOfTouch } from './cluster-state.js';

const NOW = Date.parse('2027-01-01T00:00:00Z');
const ago = (seconds) => NOW - seconds * 1000;
const iso = (ms) => new Date(ms).toISOString();
const view = (cluster, signs?, reporters = []) => clusterView(cluster, signs, reporters, NOW);

const joined = { type: CLUSTER_CONDITIONS.joined, status: 'True' };
const tainted = (key) => ({ spec: { hubAcceptsClient: true, taints: [{ key }] } });
const deleted = { metadata: { name: 'c1', deletionTimestamp: iso(NOW) } };

it.each([
  ['renews on time', 'True', {}, { renewedAtMs: ago(119) }, 'Available', false],
  ['has missed a renewal', 'True', {}, { renewedAtMs: ago(121) }, 'Overdue', false],
  ['was found silent by a new hub', 'True', {}, { renewTime: iso(ago(121)) }, 'Overdue', false],
  ['has a slow clock', 'True', {}, { renewedAtMs: ago(1), renewTime: iso(ago(900)) }, 'Available', false],
  ['has no lease, on the word of another hub', 'True', {}, undefined, 'Available', false],
  ['has stopped renewing', 'Unknown', {}, { renewedAtMs: ago(400) }, 'Unreachable', true],
  ['is tainted unreachable', 'True', tainted(TAINTS.unreachable), {}, 'Unreachable', true],
  ['reports its API server down', 'False', {}, {}, 'Unavailable', true],
  ['was never accepted', undefined, { spec: {} }, undefined, 'NotAccepted', false],
  ['was never accepted, and is tainted', 'Unknown', { spec: {} }, undefined, 'NotAccepted', true],
  ['was just accepted', undefined, {}, undefined, 'NotJoined', false],
  ['never had an agent', 'Unknown', {}, undefined, 'NotJoined', true],
  ['is deleted', 'True', deleted, { renewedAtMs: ago(1) }, 'Deleting', true],
])('a cluster that %s', (_, available, body, signs, state, old) => {
  const cluster = { ...managedCluster('c1', available), ...body };
  expect([view(cluster, signs).state, isOutOfTouch(cluster)]).toEqual([state, old]);
});

it('takes a cluster that has joined, and lost its lease, for unreachable', () => {
  const cluster = managedCluster('c1', 'Unknown');
  cluster.status.conditions.push(joined);
  expect(view(cluster).state).toBe('Unreachable');
});

it('does not call a deleted cluster available', () => {
  expect(view({ ...managedCluster('c1', 'True'), ...deleted }).available).toBe('Unknown');
});

it.each([
  [{ renewedAtMs: ago(5), renewTime: iso(ago(50)) }, iso(ago(5)), 'Hub'],
  [{ renewTime: iso(ago(50)) }, iso(ago(50)), 'Cluster'],
  [{ renewTime: iso(ago(-50)) }, iso(NOW), 'Cluster'],
  [{ renewTime: 'soon' }, undefined, undefined],
  [undefined, undefined, undefined],
])('dates the heartbeat of %j', (signs, lastHeartbeatAt, heartbeatClock) => {
  expect(view(managedCluster('c1', 'True'), signs)).toMatchObject({ lastHeartbeatAt, heartbeatClock });
});

const current = { version: '0.2.0', capabilities: Object.keys(CAPABILITIES) };
const unnamed = { version: '', capabilities: [] };

it.each([
  ['the lease before an earlier report', current, [unnamed], ['Tranche', '0.2.0', false]],
  ['a report where the lease is silent', undefined, [unnamed], ['Tranche', undefined, true]],
  ["a report of OCM's agent before an old lease", current, [current, OCM_AGENT], ['OCM', undefined, true]],
  ['nothing where neither speaks', undefined, [], undefined],
])('knows the agent by %s', (_, leased, reporters, expected) => {
  const { agent } = view(managedCluster('c1', 'True'), { agent: leased }, reporters);
  expect(agent && [agent.kind, agent.version, agent.lacks.length > 0]).toEqual(expected);
});
