import { describe, expect, it } from 'vitest';
import { verdictOn } from './verdict.js';

const CHANGE = { key: 'change-id', value: 'CHG-1' };
const carrying = { 'change-id': 'CHG-1' };

const policy = (name, { generation = 2, annotations = {}, echoed = {}, disabled = false } = {}) => ({
  metadata: { name, uid: `uid-${name}`, generation, annotations },
  spec: { disabled },
  status: { annotations: echoed },
});
const set = (policies, rolloutStrategy?) => ({
  metadata: { name: 'base', uid: 'uid-base', generation: 2 },
  spec: { policies, rolloutStrategy },
});
const record = (reason, owners = ['web'], status = {}, spec = {}) => ({
  spec,
  status: {
    rolloutUID: 'r1',
    rolloutStatus: reason === 'Succeeded' ? reason : 'Progressing',
    reason,
    message: reason,
    owners: owners.map((name) => ({ uid: `uid-${name}`, generation: 2 })),
    bookkeeping: {},
    ...status,
  },
});

async function stateOf(name, objects, annotations = []) {
  const hub = {
    policy: async (key) => objects[key],
    policySet: async (key) => objects[key],
    rollout: async (key) => objects[key],
    inputsAreCurrent: async () => !objects.inputsChanged,
    fleetProblem: async () => objects.fleetProblem,
  };
  return (await verdictOn(hub, { kind: name === 'base' ? 'PolicySet' : 'Policy', name }, annotations)).state;
}

describe('a policy', () => {
  const web = policy('web');
  const governed = { governedBy: ['policyset-base'] };
  const base = set(['web'], { type: 'Progressive' });

  it.each([
    ['has Succeeded', { web, 'policy-web': record('Succeeded') }, 'done'],
    [
      'has Succeeded under a FleetStrategy since broken',
      { web, 'policy-web': record('Succeeded'), fleetProblem: 'bad' },
      'waiting',
    ],
    ...[
      ['bad', 'failed'],
      ['', 'waiting'],
      [undefined, 'failed'],
    ].map(([fleetProblem, state]) => [
      `blames a FleetStrategy whose problem is now "${fleetProblem}"`,
      {
        web,
        fleetProblem,
        'policy-web': record('InvalidStrategy', ['web'], {
          message: 'FleetStrategy f: bad',
          fleetStrategy: { name: 'f' },
        }),
      },
      state,
    ]),
    [
      'has Succeeded, and is about to be rolled back',
      {
        web,
        'policy-web': record('Succeeded', ['web'], {}, { rollback: { rolloutUID: 'r1', to: 'previous' } }),
      },
      'waiting',
    ],
    [
      'has halted, and is about to skip a cluster',
      {
        web,
        'policy-web': record('Halted', ['web'], {}, { skips: [{ rolloutUID: 'r1' }] }),
      },
      'waiting',
    ],
    ...['Halted', 'RolledBack', 'InvalidStrategy', 'NonePassed'].map((reason) => [
      `is ${reason}`,
      { web, 'policy-web': record(reason) },
      'failed',
    ]),
    [
      'may yet recover',
      { web, 'policy-web': record('TooManyFailures', ['web'], { rolloutStatus: 'Failed' }) },
      'waiting',
    ],
    ['does not exist yet', {}, 'waiting'],
    ['has no record yet', { web }, 'waiting'],
    [
      'was edited since it Succeeded',
      { web: policy('web', { generation: 3 }), 'policy-web': record('Succeeded') },
      'waiting',
    ],
    [
      'was edited since it halted',
      { web: policy('web', { generation: 3 }), 'policy-web': record('Halted') },
      'waiting',
    ],
    ['was made again', { web, 'policy-web': record('Succeeded', ['old-web']) }, 'waiting'],
    [
      'reads an input that has changed',
      { web, 'policy-web': record('Succeeded'), inputsChanged: true },
      'waiting',
    ],
    [
      'halted on an input that has changed',
      { web, 'policy-web': record('Halted'), inputsChanged: true },
      'waiting',
    ],
    [
      'is about to be retried',
      { web, 'policy-web': record('Halted', ['web'], {}, { retry: { rolloutUID: 'r1', at: 'now' } }) },
      'waiting',
    ],
    ...[
      ['GovernedBySet', 'Succeeded', 'done'],
      ['GovernedBySet', 'Soaking', 'waiting'],
      ['GovernedBySet', 'Halted', 'failed'],
      ['Succeeded', 'Soaking', 'waiting'],
      ['Soaking', 'Succeeded', 'waiting'],
    ].map(([own, theirs, state]) => [
      `is ${own} while its set is ${theirs}`,
      {
        web,
        base,
        'policy-web': record(own, ['web'], governed),
        'policyset-base': record(theirs, ['base', 'web']),
      },
      state,
    ]),
  ])('that %s', async (_, objects, state) => {
    expect(await stateOf('web', objects)).toBe(state);
  });

  it.each([
    ['echoed everywhere', { annotations: carrying, echoed: carrying }, 'Succeeded', 'done'],
    ['not yet echoed', { annotations: carrying, echoed: { 'change-id': 'CHG-0' } }, 'Succeeded', 'waiting'],
    ['on a rollout that halted', { annotations: carrying }, 'Halted', 'failed'],
    ['still on its way, while the change before it is halted', {}, 'Halted', 'waiting'],
  ])('with an annotation that is %s', async (_, options, reason, state) => {
    expect(
      await stateOf('web', { web: policy('web', options), 'policy-web': record(reason) }, [CHANGE]),
    ).toBe(state);
  });
});

describe('a set', () => {
  const staged = {
    base: set(['web', 'db'], { type: 'Progressive' }),
    web: policy('web'),
    db: policy('db'),
    'policyset-base': record('Succeeded', ['base', 'web', 'db']),
  };
  const plain = {
    ...staged,
    base: set(['web', 'db']),
    'policy-web': record('Succeeded'),
    'policy-db': record('Succeeded', ['db']),
  };

  it.each([
    ['has Succeeded', staged, [], 'done'],
    ['has a member edited since', { ...staged, db: policy('db', { generation: 3 }) }, [], 'waiting'],
    ['lacks a member', { ...staged, db: undefined }, [], 'waiting'],
    ['has no strategy, and all members done', plain, [], 'done'],
    [
      'has no strategy, and a member soaking',
      { ...plain, 'policy-db': record('Soaking', ['db']) },
      [],
      'waiting',
    ],
    [
      'has no strategy, and a member halted',
      { ...plain, 'policy-db': record('Halted', ['db']) },
      [],
      'failed',
    ],
    [
      'has no strategy, and a member disabled',
      { ...plain, db: policy('db', { disabled: true }), 'policy-db': record('Disabled', ['db']) },
      [],
      'done',
    ],
    ['has no member with the annotation', staged, [CHANGE], 'waiting'],
    [
      'has one member with it, echoed',
      { ...staged, db: policy('db', { annotations: carrying, echoed: carrying }) },
      [CHANGE],
      'done',
    ],
    [
      'has two members with it, one echoed',
      {
        ...staged,
        web: policy('web', { annotations: carrying }),
        db: policy('db', { annotations: carrying, echoed: carrying }),
      },
      [CHANGE],
      'waiting',
    ],
  ])('that %s', async (_, objects, annotations, state) => {
    expect(await stateOf('base', objects, annotations)).toBe(state);
  });
});
