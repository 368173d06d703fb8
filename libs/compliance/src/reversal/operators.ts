// What an undo spares of an operator. OLM cannot go back to an earlier version, and no undo may uninstall one.
import { isKind, OLM_KINDS, type KubeObject } from '#api';
import type { InstallPlan as Plan, Subscription as Subscribed } from '../operators/olm.js';
import type { Remnant, UndoOutcome } from './remnant.js';
import type { Step } from './steps.js';

const { Subscription, OperatorGroup, InstallPlan, ClusterServiceVersion } = OLM_KINDS;

/** The outcome for one of OLM's objects, given what it would be for any other. */
export function sparingOperators(
  steps: readonly Step[],
  live: KubeObject | undefined,
  usual: UndoOutcome,
): UndoOutcome {
  const [first] = steps;
  const left = (remnant: Remnant): UndoOutcome => ({
    base: { object: live, isHusk: false },
    wanted: live,
    remnant,
  });
  if (!first) return usual;
  const isOneOf = (...kinds: (typeof Subscription)[]): boolean =>
    kinds.some((kind) => isKind(first.object, kind));
  const plan: Plan | undefined = live;
  if (isOneOf(InstallPlan) && first.verb === 'update')
    return left({ cause: 'Approved', versions: plan?.spec?.clusterServiceVersionNames ?? [] });
  if (isOneOf(ClusterServiceVersion) && !live && usual.wanted) return left({ cause: 'Uninstalled' });
  if (isOneOf(Subscription, OperatorGroup, ClusterServiceVersion) && live && !usual.wanted)
    return left({ cause: 'Installed' });
  const from = first.verb === 'update' ? first.installed : undefined;
  const to = live && headedFor(live);
  return from && to && from !== to ? { ...usual, remnant: { cause: 'Upgraded', from, to } } : usual;
}

/** The steps that the next revision takes over. What could not be taken back is still there for a later undo to tell of. */
export function withLasting(carried: Step[], steps: readonly Step[], remnant: Remnant | undefined): Step[] {
  if (remnant?.cause === 'Approved' || remnant?.cause === 'Installed') return [...steps];
  if (remnant?.cause !== 'Upgraded') return carried;
  return carried.map((step) => (step.verb === 'update' ? { ...step, installed: remnant.from } : step));
}

/** A plan that needs no approval is as good as carried out. */
function headedFor({ spec, status }: Subscribed): string | undefined {
  return spec?.installPlanApproval === 'Manual'
    ? status?.installedCSV
    : (status?.currentCSV ?? status?.installedCSV);
}
