// OCM's verdict is Compliant while the old version still runs and the new one is on its way. A gate must see more.
import { kubeTime, type OperatorPolicyStatus } from '#api';
import { isLaterVersion } from '#templates';
import { allows, isFrom, type Intent } from './intent.js';
import { channelOf, trueCondition, type Subscription } from './olm.js';
import { consentedVersion, planOf } from './plans.js';
import { UNSATISFIABLE } from './presence.js';
import type { Ruling } from './ruling.js';
import type { Scene } from './scene.js';

/** How long OLM gets to act by itself. Neither a Subscription nor an OperatorGroup says which spec it has seen. */
const OLM_PATIENCE_MS = 30_000;

type LastChange = OperatorPolicyStatus['lastChange'];

/** Before an installation there is no need to wait: the installation itself shows that OLM has acted. */
export function lastChangeIn({ subscription, groups }: Scene, before: LastChange, nowMs: number): LastChange {
  const generations = [subscription ?? [], groups]
    .flat()
    .map(({ metadata }) => `${metadata.uid}/${metadata.generation}`)
    .join(' ');
  if (generations === before?.generations) return before;
  return { generations, seenAt: subscription?.status?.installedCSV ? kubeTime(nowMs) : undefined };
}

/** When OLM has had its time. */
export function settlesAtMs(lastChange: LastChange): number {
  return lastChange?.seenAt ? Date.parse(lastChange.seenAt) + OLM_PATIENCE_MS : 0;
}

/** The later version that is approved, or that the policy asks for and OLM has offered or should. */
export function upgradeDue(intent: Intent, scene: Scene): string | undefined {
  const { subscription } = scene;
  const { currentCSV, installedCSV } = subscription?.status ?? {};
  if (!installedCSV) return undefined;
  if (currentCSV && currentCSV !== installedCSV) {
    // An earlier revision's approval cannot be taken back. Without one, OLM offers nothing else.
    const { approved, clusterServiceVersionNames } = planOf(scene)?.spec ?? {};
    return approved && clusterServiceVersionNames?.includes(currentCSV)
      ? currentCSV
      : consentedVersion(intent, subscription);
  }
  return intent.upgrades ? laterInChannel(intent, scene, installedCSV) : undefined;
}

function laterInChannel(intent: Intent, { csv, manifest }: Scene, installedCSV: string): string | undefined {
  const channel =
    manifest && isFrom(manifest, intent.spec) ? channelOf(manifest, intent.spec.channel) : undefined;
  const head = { name: channel?.currentCSV, version: channel?.currentCSVDesc?.version };
  if (head.name === installedCSV) return undefined;
  return [head, ...(channel?.entries ?? [])].find(
    ({ name, version = '' }) =>
      name && allows(intent, name) && isLaterVersion(version, csv?.spec?.version ?? ''),
  )?.name;
}

/** What OLM has yet to do before an enforced policy has had its whole effect. */
export function underway(intent: Intent, scene: Scene, isSettled: boolean): string | undefined {
  const { subscription } = scene;
  const upgrade = upgradeDue(intent, scene);
  if (upgrade)
    return `OLM has yet to upgrade ${subscription?.status?.installedCSV} to ${upgrade}${obstacleTo(subscription)}`;
  if (!subscription || isSettled) return undefined;
  return `OLM is given ${OLM_PATIENCE_MS / 1000} seconds to act on the Subscription and the OperatorGroup as they are now`;
}

function obstacleTo(subscription: Subscription | undefined): string {
  const type = ['ResolutionFailed', 'BundleUnpackFailed'].find((each) => trueCondition(subscription, each));
  return type ? `, and the Subscription says ${type}` : '';
}

/** A repair of a Subscription's status, and when to make it. */
export interface Intervention {
  subscription: Subscription;
  atMs: number;
}

/**
 * OLM cannot resolve a new Subscription whose operator is installed already, as after the old one was deleted,
 * until its status points at that version.
 */
export function interventionIn(
  { subscription, csvs }: Scene,
  rulings: readonly Ruling[],
  planned: string | undefined,
  nowMs: number,
): Intervention | undefined {
  const { currentCSV, installedCSV } = subscription?.status ?? {};
  if (!subscription || currentCSV || installedCSV || !rulings.some(({ reason }) => reason === UNSATISFIABLE))
    return undefined;
  const { message = '' } = trueCondition(subscription, 'ResolutionFailed') ?? {};
  const orphan = csvs.find(({ metadata }) =>
    message.includes(`clusterserviceversion ${metadata.name} exists and is not referenced`),
  );
  if (!orphan) return undefined;
  const status = { lastUpdated: kubeTime(nowMs), ...subscription.status, currentCSV: orphan.metadata.name };
  return {
    subscription: { ...subscription, status },
    atMs: planned ? Date.parse(planned) : nowMs + OLM_PATIENCE_MS,
  };
}
