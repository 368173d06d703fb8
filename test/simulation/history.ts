import { Dice } from '../chaos/dice.js';
import { drawSetup, withGateway, type Setup } from './setup.js';
import { ACCIDENTS } from './steps/accidents.js';
import { CHANGES } from './steps/changes.js';
import { FLEET } from './steps/fleet.js';
import { FLEET_RULES } from './steps/fleet-rules.js';
import { GATEWAY } from './steps/gateway.js';
import type { Deed, Particulars } from './steps/step.js';

const ANYWHERE = { ...CHANGES, ...FLEET, ...FLEET_RULES, ...ACCIDENTS };
export const DEEDS: Record<string, Deed> = { ...ANYWHERE, ...GATEWAY };

export interface Step extends Particulars {
  deed: string;
  /** The time before the next step. With none, the product sees both at once. */
  thenMs: number | undefined;
}

export interface History {
  seed: number;
  setup: Setup;
  steps: Step[];
}

type Theme = [deeds: string, wish?: Partial<Setup>];

const WAVES = { type: 'ProgressivePerGroup' } as const;

/**
 * Most faults need three or four things to coincide. A theme draws on a few deeds that bear on each other, in
 * a setup where they matter. The last has them all.
 */
const THEMES: Theme[] = [
  ['edit flawedEdit revert approve pause resume retry rollback'],
  ['edit flawedEdit retry rollback offline cut forbid quirk'],
  ['edit serverDown sicken cut stopAgent hubDown quirk', { soakMs: 20_000, probed: true }],
  ['brokenImage edit retry rollback revert cut restartAgent serverDown hubDown', { workloads: true }],
  ['edit restartContainer restartContainer cut stopAgent restartAgent', { workloads: true, soakMs: 20_000 }],
  ['edit badMetric hubDown approve retry', { check: true }],
  ['edit join leave return regroup offline detach approve'],
  ['edit offline approve rollback', { approval: 'prod', tolerates: false }],
  ['input customise hubDown approve join', { ...WAVES, approval: 'prod', templated: true }],
  ['input customise flawedEdit rollback revert retry', { templated: true }],
  ['edit approve joinOutside widen narrow', { approval: 'prod' }],
  ['edit dropStrategy stateStrategy sayAll hubDown deleteRecord'],
  ['flawedEdit pause rollback deleteRecord restore resume'],
  ['flawedEdit rollback deleteRevisions refuseRevisions retry', { fromScratch: false }],
  ['flawedEdit hubDown enforceReplica deleteReplica unlabelReplica restartAgent'],
  ['remakeCrd remakeCluster restore confirm halfWritten leave', { prunes: true }],
  ['switchRemediation switchPruning stopAgent offline delete disable leave revive', { prunes: true }],
  ['switchPruning narrow leave confirm switchBinding', { prunes: true, maxRemovals: 1 }],
  ['delete disable leave narrow pause approve revive return forbid', { prunes: true, stagedRemoval: true }],
  ['handOver switchParcel pause delete disable cut restartAgent', { prunes: true, policies: 'two' }],
  ['edit flawedEdit handOver disable delete revive rollback', { policies: 'set' }],
  ['flawedInform switchRemediation edit cut forbid'],
  ['edit pause restartAgent twin drift', { content: 'secret', policies: 'two', keepPrevious: false }],
  ['edit flawedEdit crash secondHub lag lag slowRequests flakyServer refuseReplica pause'],
  ['govern edit edit sayAll dropStrategy regovern ungovern approve hubDown lag', { policies: 'one' }],
  ['govern edit flawedEdit leave offline regroup skip', { ...WAVES, policies: 'one', fromScratch: false }],
  ['freeze edit revert rollback switchRemediation delete leave expedite hubDown lag'],
  ['except edit flawedEdit rollback delete leave pause approve hubDown'],
  ['flawedEdit cut skip skip expedite edit retry approve join', { soakMs: 20_000, deadlineMs: 45_000 }],
  ['edit approve approve expedite regroup', { ...WAVES, approval: 'prod', carefulProd: true }],
  [
    'edit pause drift switchParcel revert restartAgent hubDown',
    { ...WAVES, approval: 'prod', previews: true },
  ],
  [Object.keys(ANYWHERE).join(' ')],
];

const GATEWAY_THEMES: Theme[] = [
  [
    'edit gatewayFrozen lateRenewal databaseFrozen databaseDown serverDown sicken',
    { soakMs: 20_000, probed: true },
  ],
  [
    'edit sicken lag hubDown gatewayKilled lostWhileOffline databaseRestored',
    { soakMs: 20_000, probed: true },
  ],
  ['edit flawedEdit databaseRestored databaseRestored rollback hubDown crash'],
  [
    'switchParcel handOver databaseRestored pause delete restartAgent',
    { prunes: true, policies: 'two', fromScratch: true },
  ],
  ['delete leave revive return databaseRestored gatewayFrozen move', { prunes: true }],
  ['lateAnswer edit gatewayFrozen revert rollback switchRemediation', { fromScratch: false }],
  ['edit move move crash secondHub flakyServer slowRequests lag hubDown'],
  [
    'edit lostHandOver lostHandOver switchParcel restartAgent delete',
    { ...WAVES, prunes: true, policies: 'two', fromScratch: true, approval: 'prod', keepPrevious: true },
  ],
  [`edit ${Object.keys(GATEWAY).join(' ')}`],
];

/** The same seed gives the same history. One in a hundred is long, and every fifth has a gateway. */
export function drawHistory(seed: number): History {
  const dice = new Dice(String(seed));
  const hasGateway = seed % 5 === 0;
  const [favoured, wish] = dice.pick(
    hasGateway ? dice.pick([GATEWAY_THEMES, GATEWAY_THEMES, THEMES]) : THEMES,
  );
  const strays = () => Object.keys(hasGateway ? dice.pick([GATEWAY, ANYWHERE]) : ANYWHERE);
  const isLong = dice.between(1, 100) === 1;
  const deeds = favoured.split(' ');
  const steps = Array.from(
    { length: isLong ? dice.between(20, 60) : dice.between(2, 7) },
    (_, index): Step => {
      const isStray = dice.between(1, isLong ? 2 : 6) === 1;
      return {
        // The first of a theme's deeds sets it going.
        deed: index === 0 && dice.between(0, 2) > 0 ? deeds[0]! : dice.pick(isStray ? strays() : deeds),
        x: dice.between(0, 59),
        y: dice.between(0, 59),
        thenMs: dice.pick([undefined, undefined, 50, 1000, 2000, 6000, 6000, 12_000, 25_000, 50_000]),
      };
    },
  );
  const setup = drawSetup(dice, wish);
  return { seed, setup: hasGateway ? withGateway(setup, dice) : setup, steps };
}
