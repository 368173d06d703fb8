import { describe, expect, it } from 'vitest';
import { ANNOTATIONS } from '#api';
import {
  isReserved,
  lacking,
  leaseAnnotations,
  objectKeyOf,
  readAssignment,
  readReport,
  readSignOfLife,
  RECEIPT_ANNOTATION,
  replicaAnnotations,
  reportStatus,
  SEAL_ANNOTATION,
} from './index.js';

const stamp = '2026-03-01T10:00:00.123Z';
const receipt = { record: 'r', round: 1, wave: 'canary', cluster: 'u', shape: 's', spec: 'd', generation: 2 };

function replica(order, change = {}, metadata = {}) {
  const written = replicaAnnotations(
    'c1',
    { revision: 'v1', stamp, order },
    { ...receipt, cause: 'Rollout' },
  );
  const annotations = JSON.parse(JSON.stringify({ ...written, ...change }));
  return {
    metadata: { name: 'ns.web', namespace: 'c1', generation: 2, annotations, ...metadata },
    spec: { 'policy-templates': [] },
  };
}

describe('a replica', () => {
  it.each([{ to: 'Release' }, { to: 'Wait' }, { to: 'Remove', prune: true }, { to: 'Remove', prune: false }])(
    'carries the order %j',
    (order) => {
      expect(readAssignment(replica(order))).toMatchObject({
        integrity: 'Sealed',
        assignment: { policy: 'ns.web', revision: 'v1', stamp, order, cause: 'Rollout' },
      });
    },
  );

  it.each([
    ['its spec changed', {}, { generation: 3 }],
    ['it no longer waits', { [ANNOTATIONS.waiting]: undefined }, {}],
    ['it has another stamp', { [ANNOTATIONS.lastReplicated]: 'now' }, {}],
    ['its seal is gone', { [SEAL_ANNOTATION]: undefined }, {}],
    ['its receipt states a removal', { [RECEIPT_ANNOTATION]: '{"removal":{"prune":true}}' }, {}],
    ["it is in another cluster's namespace", {}, { namespace: 'c2' }],
  ])('is edited when %s', (_, change, metadata) => {
    const { integrity, assignment } = readAssignment(replica({ to: 'Wait' }, change, metadata));
    expect(integrity).toBe('Edited');
    expect(assignment.order.to).not.toBe('Remove');
  });

  it("is unsealed when it is OCM's", () => {
    expect(readAssignment(replica({ to: 'Release' }, {}, { annotations: {} }))).toMatchObject({
      integrity: 'Unsealed',
      assignment: { stamp: undefined, cause: undefined, order: { to: 'Release' } },
    });
  });
});

it('reads back a report and a sign of life', () => {
  const agent = { version: '9.0.0', capabilities: ['proof', 'teleport'] };
  const report = {
    stamp,
    compliant: 'Compliant',
    breaks: 2,
    agent,
    health: { state: 'Degraded', message: 'm' },
  };
  expect(readReport(reportStatus(report))).toEqual(report);
  const sign = { agent, instance: 'a', proof: '7' };
  expect(readSignOfLife({ metadata: { annotations: leaseAnnotations(sign) } })).toEqual(sign);
  expect(lacking(agent).length).toBe(lacking(undefined).length - 1);
});

it('reserves an object in any version, and in any namespace if the key names none', () => {
  const web = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'shop', name: 'web' };
  expect(isReserved([objectKeyOf({ ...web, apiVersion: 'apps/v2' })], web)).toBe(true);
  expect(isReserved([objectKeyOf({ ...web, namespace: undefined })], web)).toBe(true);
  expect(isReserved([objectKeyOf({ ...web, namespace: 'other' })], web)).toBe(false);
});
