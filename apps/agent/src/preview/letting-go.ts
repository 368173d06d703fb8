// What becomes of all that the released revision has and the upcoming one no longer names.
import { isKind, KINDS, remediates, sameJson, type Forecast, type KubeObject, type Unstructured } from '#api';
import { duePruning, objectKey, showChange, showResidue, type PruneTarget } from '#compliance';
import { isReserved } from '#protocol';
import { markOf } from '#protocol/named-objects';
import { plansOf, templateKey, type TemplatePlan } from '../assignments/plan.js';
import { keyOf } from '../cluster/objects.js';
import { recordOf } from '../fields.js';
import { findRivals, type Census } from '../pruning/claimants.js';
import { claimsOf, type Claimant } from '../pruning/claims.js';
import { leftovers, pruneBehaviorOf } from '../templates/inventory.js';
import { isNative } from '../templates/template-kinds.js';
import { wasApplied } from '../templates/template-store.js';
import type { DressRehearsal } from './dress-rehearsal.js';
import { forecast, withContents } from './forecast.js';
import { upcomingOf } from './upcoming.js';

/** An object that the release would prune, unless another policy wants it. */
export interface Candidate {
  template: string;
  target: PruneTarget;
  live: KubeObject;
}

export async function pruneCandidates(census: Census, rehearsal: DressRehearsal): Promise<Candidate[]> {
  const { upcoming, plans, results, cluster } = rehearsal;
  const candidates = new Map<string, Candidate>();
  const isClaimed = claimsOf(
    [...results].map(([{ definition, enforce }, { related }]) => ({
      definition,
      manages: enforce,
      rows: related ?? [],
      evaluated: related !== undefined,
    })),
  );
  for (const template of census.store.ownedBy(upcoming.policy)) {
    const plan = plans.find(({ key }) => key === templateKey(template));
    for (const target of dueOf(census, rehearsal, template, plan).filter((each) => !isClaimed(each))) {
      if (rehearsal.undone?.undo.staysInInventory({ ...target, metadata: target }) === false) continue;
      const resource = await cluster.port.resolve(target.apiVersion, target.kind);
      const live = resource && (await cluster.port.get(resource, target.name, target.namespace));
      if (live?.metadata.uid === target.uid && !live.metadata.deletionTimestamp)
        candidates.set(objectKey(target), { template: template.metadata.name, target, live });
    }
  }
  return [...candidates.values()];
}

function dueOf(
  { evaluators }: Census,
  { upcoming, results }: DressRehearsal,
  template: Unstructured,
  plan?: TemplatePlan,
): PruneTarget[] {
  const evaluator = evaluators.configuration(template);
  if (!evaluator) return [];
  const { inventory, isAdopted } = evaluator;
  if (!plan) {
    const prunes = remediates(upcoming.content.spec) && wasApplied(template);
    return prunes ? duePruning(inventory.pruneObjectBehavior, inventory.objects) : [];
  }
  const { held, unsure, related = [] } = results.get(plan) ?? {};
  if (held || unsure || isAdopted) return [];
  return duePruning(pruneBehaviorOf(recordOf(plan.definition.spec)), leftovers(inventory, related));
}

/** It reads nothing, so it can be asked again whenever another policy has changed. */
export function prunesOf(
  services: Census,
  { policy, reserved }: DressRehearsal['upcoming'],
  candidates: readonly Candidate[],
): Forecast[] {
  if (candidates.length === 0) return [];
  const changing = services.deliveries
    .list()
    .flatMap(({ name, assignment }) => (name !== policy && assignment && upcomingOf(assignment)) || []);
  const isWantedNow = claimsOf(findRivals(services, policy));
  const isWantedLater = claimsOf([
    ...findRivals(services, policy, ...changing.map((other) => other.policy)),
    ...changing.flatMap(plansOf).map(({ definition, enforce }): Claimant => ({
      definition,
      manages: enforce,
      rows: [],
      evaluated: false,
    })),
  ]);
  const { forgotten } = services.deliveries.get(policy) ?? {};
  return candidates.flatMap(({ template, target }) => {
    if (isWantedLater(target) || isReserved(reserved, target) || forgotten?.includes(markOf(target)))
      return [];
    const object = { ...target, metadata: target };
    const reason = withContents('would be pruned', object);
    // Another policy's claim may end at any time, and then the object goes.
    return isWantedNow(target)
      ? forecast('Unknown', `${reason}, once no other policy holds on to it`, {
          template,
          object,
        })
      : forecast('Prune', reason, { template, object });
  });
}

/** Templates that go, and those of other controllers, whose effect only those controllers know. */
export function templateChanges(
  { store }: Census,
  { upcoming, results }: DressRehearsal,
  released?: TemplatePlan[],
): Forecast[] {
  const had = new Map<string, Unstructured>(
    released?.map(({ key, definition }) => [key, definition]) ??
      store.ownedBy(upcoming.policy).map((template) => [templateKey(template), template]),
  );
  const rows: Forecast[] = [];
  for (const [{ key, name: template, definition }, { held }] of results) {
    const before = store.get(definition, template) && had.get(key);
    had.delete(key);
    if (held || isNative(definition) || sameJson(before?.spec, definition.spec)) continue;
    const shown = showChange(before && specOf(before), specOf(definition), {
      demands: [],
      holdsSecret: false,
    });
    const about = { template, object: definition };
    rows.push(
      before
        ? forecast('Update', 'would be changed', { ...about, ...shown })
        : forecast('Create', 'would be created', { ...about, ...shown }),
      forecast('Unknown', 'another controller acts on it, and only that one knows what it would do', about),
    );
  }
  const drops = [...had.values()].map((object) =>
    forecast('Drop', 'would be removed from the policy', { template: object.metadata.name, object }),
  );
  return [...rows, ...drops];
}

function specOf({ apiVersion, kind, metadata: { name }, spec }: Unstructured): Unstructured {
  return { apiVersion, kind, metadata: { name }, spec };
}

/** What the released templates ask for that would still be there, though the upcoming ones do not. */
export async function residuesOf(rehearsal: DressRehearsal, released: TemplatePlan[]): Promise<Forecast[]> {
  // A template that could not be rehearsed may yet name any of it, and the preview says as much.
  if ([...rehearsal.results].some(([{ enforce }, { held, unsure }]) => enforce && (held || unsure)))
    return [];
  const rows: Forecast[] = [];
  for (const plan of released) {
    if (!plan.enforce || plan.fault || !isKind(plan.definition, KINDS.ConfigurationPolicy)) continue;
    for (const old of (await rehearsal.demandsOf(plan)).values()) {
      const live = old[0]?.live;
      const write = live && rehearsal.cluster.writes.get(keyOf(live));
      const object: KubeObject | undefined = write ? write.after : live;
      if (!object) continue;
      const audience = rehearsal.audienceOf(object);
      const about = { template: plan.name, object };
      if (audience.demands.length === 0) {
        rows.push(forecast('Stays', 'would stay, though the policy no longer enforces it', about));
        continue;
      }
      const shown = showResidue(old, object, audience);
      if (shown)
        rows.push(
          forecast('Stays', 'would keep what only the old revision asks for', { ...about, ...shown }),
        );
    }
  }
  return rows;
}
