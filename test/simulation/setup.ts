import type { Dice } from '../chaos/dice.js';

export const GROUPS = ['canary', 'stage', 'prod'];
export const SOAK_MS = 20_000;
export const GRACE_MS = 10_000;
export const LEASE_MS = 60_000;
/** Windows are open, and freezes hold, for the first half of each such period. */
export const CALENDAR_MS = 120_000;
export const SECRET = 'ultraviolet-7f3a';

export type AgentKind = 'current' | '0.1.0' | 'scripted' | 'ocm';

export interface ClusterSetup {
  name: string;
  group: string;
  agent: AgentKind;
  /** The Placement chooses `in`, and once widened `extra` too. */
  fleet: 'in' | 'extra' | 'out';
  /** It starts out on a gateway, which only the current agent can. */
  usesGateway?: boolean;
}

/** All that stays the same through one history. */
export interface Setup {
  type: 'All' | 'Progressive' | 'ProgressivePerGroup' | 'ManualPerGroup';
  soakMs: number;
  deadlineMs: number;
  /** The deadline is a `timeout`. */
  movesOn: boolean;
  budget: number;
  concurrency: number;
  mandatory?: string;
  approval?: string;
  /** `groupSettings` give prod a longer soak, and have two people approve it if it is to be approved. */
  carefulProd: boolean;
  keepPrevious: boolean;
  /** `waitingClusters: Preview`, whatever `keepPrevious` says. */
  previews: boolean;
  rollsBack: boolean;
  calendar?: 'windows' | 'freezes';
  check: boolean;
  maxRemovals?: number;
  stagedRemoval: boolean;
  ignored?: string;
  /** The Placement keeps clusters that are offline. */
  tolerates: boolean;
  /** `web` alone, `db` and `web` in a PolicySet, or the two apart. */
  policies: 'one' | 'set' | 'two';
  /** `web` depends on `db`. */
  depends: boolean;
  content: 'ConfigMap' | 'ConstraintTemplate' | 'secret';
  /** Hub templates read a ConfigMap and a label of the cluster. */
  templated: boolean;
  /** An informOnly template asks for an object that a sick cluster lacks. */
  probed: boolean;
  /** Each policy also enforces a Deployment. */
  workloads: boolean;
  prunes: boolean;
  /** The main template's name changes with every other version. */
  renames: boolean;
  /** The first revision goes out under the strategy too, and not before it. */
  fromScratch: boolean;
  /** The hub has a database and gateways. */
  gateway?: boolean;
  clusters: ClusterSetup[];
}

const FLEETS = [
  ...Array(8).fill('c1 p1'),
  ...Array(3).fill('c1 p1 p2'),
  'c1 s1 p1',
  'c1 c2 p1',
  'c1 s1 s2 p1 p2',
];

export function groupOfName(name: string): string {
  return GROUPS.find((group) => group[0] === name[0])!;
}

/** @param wish What a history's theme needs, in place of what the dice give. */
export function drawSetup(dice: Dice, wish: Partial<Setup> = {}): Setup {
  const oneIn = (count: number) => dice.between(1, count) === 1;
  const names: string[] = dice.pick(FLEETS).split(' ');
  const usual = dice.pick<AgentKind>(['current', 'current', 'scripted', '0.1.0']);
  const setup: Setup = {
    type: dice.pick([
      'ProgressivePerGroup',
      'ProgressivePerGroup',
      'ProgressivePerGroup',
      'Progressive',
      'Progressive',
      'ManualPerGroup',
      'All',
    ]),
    soakMs: dice.pick([0, SOAK_MS]),
    deadlineMs: dice.pick([Infinity, 45_000, 45_000, 200_000]),
    movesOn: oneIn(6),
    budget: dice.pick([0, 0, 1]),
    concurrency: dice.between(1, 3),
    mandatory: dice.pick([undefined, undefined, 'canary', groupOfName(names[1]!)]),
    approval: oneIn(4) ? 'prod' : undefined,
    carefulProd: oneIn(6),
    keepPrevious: oneIn(2),
    previews: oneIn(3),
    rollsBack: oneIn(3),
    calendar: oneIn(6) ? dice.pick(['windows', 'freezes'] as const) : undefined,
    check: oneIn(8),
    maxRemovals: oneIn(5) ? 1 : undefined,
    stagedRemoval: oneIn(4),
    ignored: oneIn(8) ? names[1] : undefined,
    tolerates: oneIn(2),
    policies: dice.pick(['one', 'one', 'one', 'one', 'set', 'two']),
    depends: oneIn(3),
    content: oneIn(25) ? 'ConstraintTemplate' : 'ConfigMap',
    templated: oneIn(5),
    probed: oneIn(4),
    workloads: false,
    prunes: !oneIn(4),
    renames: false,
    fromScratch: oneIn(3),
    clusters: names.map((name) => ({
      name,
      group: groupOfName(name),
      agent: oneIn(5) ? dice.pick<AgentKind>(['current', 'scripted', '0.1.0']) : usual,
      fleet: 'in',
    })),
    ...wish,
  };
  return oneIn(2) ? besideOcm(withoutNonsense(setup), oneIn(2)) : withoutNonsense(setup);
}

/** One cluster surely uses a gateway, and each other with the current agent may. */
export function withGateway(setup: Setup, dice: Dice): Setup {
  const surely = dice.pick([setup.clusters[0]!, dice.pick(setup.clusters)]);
  const clusters = setup.clusters.map((each): ClusterSetup =>
    each === surely || (each.agent === 'current' && dice.between(0, 1) === 0)
      ? { ...each, agent: 'current', usesGateway: true }
      : each,
  );
  return { ...setup, gateway: true, clusters };
}

/** OCM's agent takes the scripted one's place. No gate opens for a ConstraintTemplate there. */
function besideOcm(setup: Setup, renames: boolean): Setup {
  if (setup.content !== 'ConfigMap' || !setup.clusters.some(({ agent }) => agent === 'scripted'))
    return setup;
  const clusters = setup.clusters.map((each) =>
    each.agent === 'scripted' ? { ...each, agent: 'ocm' } : each,
  );
  return { ...setup, clusters, renames };
}

function withoutNonsense(setup: Setup): Setup {
  const hasWaves = setup.type !== 'All';
  const isPlain = setup.content === 'ConfigMap';
  return {
    ...setup,
    mandatory: hasWaves ? setup.mandatory : undefined,
    approval: hasWaves ? setup.approval : undefined,
    carefulProd: hasWaves && setup.carefulProd,
    budget: setup.movesOn ? 0 : setup.budget,
    rollsBack: setup.rollsBack && !setup.movesOn && setup.deadlineMs < Infinity,
    depends: setup.depends && setup.policies === 'two' && isPlain,
    templated: setup.templated && isPlain,
    probed: setup.probed && isPlain,
    workloads: setup.workloads && isPlain,
    // The stand-ins for older agents compare no Deployment.
    clusters: setup.clusters.map((each) => (setup.workloads ? { ...each, agent: 'current' } : each)),
    prunes: setup.prunes && isPlain,
    stagedRemoval: setup.stagedRemoval && isPlain,
  };
}

export function policiesOf({ policies }: Setup): string[] {
  return policies === 'one' ? ['web'] : ['db', 'web'];
}

/** The name of the PolicyRollout that releases a policy. */
export function rolloutOf({ policies }: Setup, policy: string): string {
  return policies === 'set' ? 'policyset-app' : `policy-${policy}`;
}

/** The `rolloutStrategy` that a user would write for this setup. */
export function strategyOf(setup: Setup) {
  const { type, soakMs, deadlineMs, movesOn, mandatory } = setup;
  const deadline = deadlineMs === Infinity ? 'None' : `${deadlineMs / 1000}s`;
  return {
    type,
    [type[0]!.toLowerCase() + type.slice(1)]: {
      minSuccessTime: `${soakMs / 1000}s`,
      ...(movesOn ? { timeout: deadline } : { progressDeadline: deadline, maxFailures: setup.budget }),
      mandatoryDecisionGroups: mandatory && [{ groupName: mandatory }],
      maxConcurrency: type === 'Progressive' ? setup.concurrency : undefined,
    },
    waitingClusters: setup.previews ? 'Preview' : setup.keepPrevious ? 'KeepPrevious' : undefined,
    onFailure: setup.rollsBack ? 'Rollback' : undefined,
    removal: setup.stagedRemoval ? 'Staged' : undefined,
    requireApproval: setup.approval && [setup.approval],
    groupSettings: setup.carefulProd
      ? [
          {
            name: 'prod',
            minSuccessTime: `${(soakMs + SOAK_MS) / 1000}s`,
            approvals: setup.approval ? 2 : undefined,
          },
        ]
      : undefined,
    ...(setup.calendar && { [setup.calendar]: [{ schedule: '*/2 * * * *', duration: '1m' }] }),
    checks: setup.check ? [{ name: 'probe', interval: '10s', http: { url: 'http://probe' } }] : undefined,
    maxRemovals: setup.maxRemovals,
    ignoreClusterRolloutStatus: setup.ignored && { matchLabels: { name: setup.ignored } },
  };
}
