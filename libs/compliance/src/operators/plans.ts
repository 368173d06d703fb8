// Which InstallPlan is the operator's, and whether it may be approved.
import { OLM_KINDS } from '#api';
import { allows, type Consent, type Intent } from './intent.js';
import { packagesIn, type InstallPlan, type Subscription } from './olm.js';
import { absent, met, row, unmet, type Ruling } from './ruling.js';
import type { Scene } from './scene.js';

export const NEEDS_APPROVAL = 'InstallPlanRequiresApproval';
export const PLAN_FAILED = 'InstallPlanFailed';

const NOTHING_TO_APPROVE = met(
  'InstallPlan',
  'NoInstallPlansRequiringApproval',
  'no InstallPlans requiring approval were found',
);

/**
 * OLM may make a second plan for a version that it is installing already. Otherwise the newest counts, also
 * where an old one installed a version that has since been removed.
 */
export function planOf({ plans, subscription, hasCurrentCsv }: Scene): InstallPlan | undefined {
  const { currentCSV, installedCSV } = subscription?.status ?? {};
  const has = (plan: InstallPlan, csv?: string): boolean => !!csv && csvsIn(plan).includes(csv);
  const phases = hasCurrentCsv ? ['Installing', 'Complete'] : ['Installing'];
  return (
    plans.find((plan) => has(plan, currentCSV) && phases.includes(plan.status?.phase ?? '')) ??
    plans
      .filter((plan) => has(plan, currentCSV) || has(plan, installedCSV))
      .sort((a, b) => (b.spec?.generation ?? 0) - (a.spec?.generation ?? 0))[0]
  );
}

export function noPlan({ namespace }: Intent): Ruling {
  return met('InstallPlan', 'NoInstallPlansFound', 'there are no relevant InstallPlans in the namespace', [
    row(
      absent(OLM_KINDS.InstallPlan, namespace),
      true,
      'There are no relevant InstallPlans in this namespace',
    ),
  ]);
}

/** @param others What the cluster's other enforced policies consent to. */
export function rulePlan(intent: Intent, scene: Scene, others: readonly Consent[]): Ruling {
  const plan = planOf(scene);
  if (!plan) return noPlan(intent);
  const { currentCSV, installedCSV } = scene.subscription?.status ?? {};
  const phase = plan.status?.phase || 'Unknown';
  const isOpen = phase === 'RequiresApproval' || phase === 'Installing';
  const isFine = isOpen ? intent.tolerates.upgradesAvailable : phase === 'Complete';
  const rows = [row(plan, isFine, `The InstallPlan is ${phase}`)];
  switch (phase) {
    case 'Installing':
      return unmet(
        'InstallPlan',
        'InstallPlansInstalling',
        'a relevant InstallPlan is actively installing',
        rows,
      );
    case 'Failed':
      return hasFailedFor(plan, currentCSV)
        ? unmet('InstallPlan', PLAN_FAILED, 'the current InstallPlan has failed', rows)
        : NOTHING_TO_APPROVE;
    case 'RequiresApproval':
      return currentCSV === installedCSV
        ? NOTHING_TO_APPROVE
        : { ...ruleApproval(intent, scene, plan, others), rows };
    default:
      return { ...NOTHING_TO_APPROVE, rows };
  }
}

function ruleApproval(intent: Intent, scene: Scene, plan: InstallPlan, others: readonly Consent[]): Ruling {
  const { currentCSV, installedCSV } = scene.subscription?.status ?? {};
  const done = `the InstallPlan for ${currentCSV} was approved`;
  if (plan.spec?.approved) return met('InstallPlan', 'InstallPlanApproved', done);

  const offer = `an InstallPlan to update to [${csvsIn(plan).join(', ')}] is available for approval`;
  const waiting = { ...met('InstallPlan', NEEDS_APPROVAL, offer), isMet: intent.tolerates.upgradesAvailable };
  if (!intent.enforce || (installedCSV && !intent.upgrades)) return waiting;

  const consented = [intent, ...others.filter(({ namespace }) => namespace === intent.namespace)].flatMap(
    (consent) => {
      const subscription = scene.subscriptions.find(({ metadata }) => metadata.name === consent.name);
      const csv = consentedVersion(consent, subscription);
      return csv ? withDependencies(plan, csv) : [];
    },
  );
  const lacking = csvsIn(plan).filter((csv) => !consented.includes(csv));
  if (lacking.length > 0)
    return { ...waiting, message: `${offer} but approval for [${lacking.join(', ')}] is required` };
  const approved: InstallPlan = { ...plan, spec: { ...plan.spec, approved: true } };
  return {
    ...waiting,
    remedy: { verb: 'update', resource: OLM_KINDS.InstallPlan, objects: [approved], done },
  };
}

/** The version that OLM has resolved the Subscription to, if its policy lets that be installed. */
export function consentedVersion(
  consent: Consent,
  subscription: Subscription | undefined,
): string | undefined {
  const { currentCSV, installedCSV } = subscription?.status ?? {};
  return currentCSV && (consent.upgrades || !installedCSV) && allows(consent, currentCSV)
    ? currentCSV
    : undefined;
}

/** Consent to a version is consent to the packages that it requires, and to theirs. */
function withDependencies(plan: InstallPlan, csv: string): string[] {
  const bundles = plan.status?.bundleLookups ?? [];
  const found = new Set([csv]);
  for (const name of found) {
    const bundle = bundles.find(({ identifier }) => identifier === name);
    const required = packagesIn(bundle?.properties, 'olm.package.required');
    for (const { identifier, properties } of bundles) {
      if (identifier && packagesIn(properties, 'olm.package').some((each) => required.includes(each)))
        found.add(identifier);
    }
  }
  return [...found];
}

/** In a plan for several operators, the failure may be another's. */
function hasFailedFor(plan: InstallPlan, csv: string | undefined): boolean {
  return (
    csvsIn(plan).length === 1 ||
    (plan.status?.plan ?? []).some(
      ({ resolving, status }) => resolving === csv && status !== 'Created' && status !== 'Present',
    )
  );
}

function csvsIn({ spec }: InstallPlan): string[] {
  return (spec?.clusterServiceVersionNames ?? []).toSorted();
}
