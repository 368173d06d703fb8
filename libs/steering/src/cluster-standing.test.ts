import { describe, expect, it } from 'vitest';
import { rollout } from '../test/builders.js';
import { standingOf } from './cluster-standing.js';

const at = (hour) => `2026-03-01T${hour}:00:00.000Z`;
const history = [
  { revision: 'v1', startedAt: at('08') },
  { revision: 'v0', startedAt: at('06') },
];
const lastSucceeded = { revision: 'v1' };
const halted = { halt: { at: at(11) }, reason: 'Halted', message: 'Halted' };
const rolledBack = {
  ...halted,
  lastSucceeded,
  rollback: { at: at(11), by: 'alice', reason: 'It broke' },
  reason: 'RolledBack',
  message: 'Rolled back',
};

/** The current rollout is of v2, began at 10, and gives this cluster the copy c2. */
const holds = (revision, hour, more = {}, cause = 'Rollout') => ({
  revision,
  stampMs: Date.parse(at(hour)),
  outcome: 'Succeeded',
  release: { record: 'uid', cause },
  ...more,
});

function standing({ status = {}, policy = {}, position = {}, name = 'policy-web', ...planned }) {
  const { metadata, ...rest } = rollout({ history, ...status });
  return standingOf(
    { compliant: 'Compliant', remediation: 'enforce', ...policy },
    {
      rollout: { ...rest, metadata: { ...metadata, name, uid: 'uid' } },
      position: position && { wave: 'prod-1', rolloutStatus: 'Succeeded', passed: true, ...position },
      slot: { revision: 'c2' },
      replica: holds('c2', 10),
      ...planned,
    },
  );
}

describe('revisions', () => {
  const restored = { status: rolledBack, replica: holds('c1', 11, {}, 'Rollback') };
  it.each([
    ['the current copy', {}, 'v2', undefined],
    ['a copy that this rollout did not change', { replica: holds('c2', '08') }, 'v2', undefined],
    ['the copy before', { replica: holds('c1', '09') }, 'v1', 'v2'],
    ['a copy from before it went offline', { replica: holds('c0', '07') }, 'v0', 'v2'],
    ['a copy older than the history', { replica: holds('c0', '05') }, 'unnamed', 'v2'],
    ['a copy from a lost record', { replica: holds('c1', '09', { release: {} }) }, 'unnamed', 'v2'],
    ['what an earlier rollback restored', { replica: holds('c0', '09', {}, 'Rollback') }, 'unnamed', 'v2'],
    ['a copy at inform', { replica: holds('c2', 10, { waiting: true }) }, undefined, 'v2'],
    ['nothing', { replica: undefined }, undefined, 'v2'],
    ['a restored copy', { ...restored, slot: { revision: 'c1' } }, 'v1', undefined],
    [
      'its own last good one',
      { ...restored, slot: { revision: 'c1', fallsBack: true } },
      'unnamed',
      undefined,
    ],
    ['the bad copy as a rollback begins', { status: rolledBack, slot: { revision: 'c1' } }, 'v2', undefined],
  ])('of a cluster that holds %s', (_, given, inForce, next) => {
    const found = standing(given);
    expect([found.inForce && (found.inForce.revision ?? 'unnamed'), found.next?.revision]).toEqual([
      inForce,
      next,
    ]);
  });

  it('say who rolled back, only where the rollback wrote', () => {
    expect(standing(restored).rolledBack).toEqual({
      from: 'v2',
      at: at(11),
      by: 'alice',
      reason: 'It broke',
    });
    expect(standing({ status: rolledBack, replica: holds('c1', '09') }).rolledBack).toBeUndefined();
    expect(standing({ replica: restored.replica }).rolledBack).toEqual({});
  });

  it('are not confirmed until the cluster reports', () => {
    expect(standing({}).confirmed).toBe(true);
    expect(standing({ replica: holds('c2', 10, { outcome: 'Unreported' }) }).confirmed).toBe(false);
  });
});

const waiting = { replica: holds('c1', '09'), position: { rolloutStatus: 'ToApply', passed: false } };
const released = (rolloutStatus, more = {}) => ({ position: { rolloutStatus, passed: false, ...more } });

it.each(
  [
    [waiting, 'Its turn in wave prod-1. prod-1 waits for approval.', true],
    [{ ...waiting, status: { reason: 'Soaking' } }, 'Its own wave will also need an approval.', false],
    [{ ...waiting, status: halted }, 'A fix or a retry. Halted.', true],
    [{ status: { ...rolledBack, reason: 'RollingBack' } }, 'The rollback to finish.', false],
    [{ ...waiting, policy: { freeze: { name: 'sale', until: at(12) } } }, 'ChangeFreeze sale.', false],
    [{ ...waiting, policy: { freeze: { name: 'sale' } } }, 'until it is deleted', true],
    [{ ...waiting, policy: { exception: { name: 'disk' } } }, 'PolicyException disk', false],
    [{ ...released('Skip'), policy: { old: true } }, 'The cluster to come back.', false],
    [{ policy: { old: true, compliant: 'NonCompliant' } }, 'The cluster to come back.', false],
    [released('Progressing', { deadlineAt: at(12) }), `succeed by ${at(12)}`, false],
    [{ ...released('Progressing'), status: { stalledSince: at(10) } }, 'with no deadline', true],
    [released('Succeeded', { soakEndsAt: at(12) }), `soak at ${at(12)}`, false],
    [released('Failed', { message: 'forbidden' }), 'it failed here: forbidden.', true],
    [released('TimeOut'), 'past its deadline', true],
    [{ policy: { health: 'Degraded' } }, 'Degraded', true],
    [{ policy: { compliant: 'NonCompliant' } }, 'enforcing has not corrected', true],
    [{ policy: { compliant: 'NonCompliant', remediation: 'inform' } }, 'only informs', true],
    [{ ...waiting, slot: { revision: 'empty', removes: 'Left' } }, 'which removes it', true],
    [{ ...released('Failed'), name: 'policyset-base' }, 'The other policies of its set.', false],
    [{ position: null, slot: undefined, status: { reason: 'Misconfigured' } }, 'Its removal', true],
    [{ policy: { compliant: 'Pending' } }, 'depends on', false],
    [{ position: null, slot: undefined }, 'Its removal', false],
    [{ position: null, slot: undefined, status: { removal: {} } }, 'Its removal', true],
  ].map(([given, message, needsPerson]) => ({ given, message, needsPerson })),
)('waits for $message, and needs a person: $needsPerson', ({ given, message, needsPerson }) => {
  expect(standing(given).waitsFor).toEqual({ message: expect.stringContaining(message), needsPerson });
});

it('waits for nothing on a cluster that has passed, while others await an approval', () => {
  expect(standing({}).waitsFor).toBeUndefined();
});
