import { KINDS, type Unstructured } from '#api';
import { recordOf, textOf } from '../fields.js';
import type { Deliveries, Delivery } from '../hub/deliveries.js';
import { plansOf, templateKey } from '../assignments/plan.js';
import { versionOf, waits } from '../assignments/version.js';
import { bareVersion } from '../templates/bare-version.js';
import type { Evaluators } from '../templates/evaluators.js';
import type { TemplateStore } from '../templates/template-store.js';
import type { Claimant } from './claims.js';

export interface Census {
  deliveries: Deliveries;
  store: TemplateStore;
  evaluators: Evaluators;
}

/** Every template on the cluster but `pruning`. `inDoubt` marks those whose policy may be about to go. */
export function findClaimants(census: Census, pruning: Unstructured): (Claimant & { inDoubt: boolean })[] {
  const { deliveries, store } = census;
  const owner = store.ownerOf(pruning);
  const bare = bareClaimants(census, templateKey(pruning)).map((each) => ({ ...each, inDoubt: false }));
  const delivered = deliveries
    .list()
    .filter(({ state }) => state !== 'Removed')
    .flatMap((delivery) =>
      claimantsOf(census, delivery, delivery.name === owner ? { except: templateKey(pruning) } : {}).map(
        (claimant) => ({
          ...claimant,
          inDoubt: delivery.unsettled || delivery.state === 'Leaving',
        }),
      ),
    );
  return [...bare, ...delivered];
}

/** Every template on the cluster that is not of these policies. */
export function findRivals(census: Census, ...policies: string[]): Claimant[] {
  const others = census.deliveries
    .list()
    .filter(({ name, state }) => !policies.includes(name) && state !== 'Removed');
  return [...bareClaimants(census), ...others.flatMap((delivery) => claimantsOf(census, delivery, {}))];
}

function bareClaimants({ store, evaluators }: Census, except?: string): Claimant[] {
  return [...store.all(KINDS.ConfigurationPolicy), ...store.all(KINDS.OperatorPolicy)]
    .filter((object) => !store.ownerOf(object) && !object.metadata.deletionTimestamp)
    .filter((object) => templateKey(object) !== except)
    .map((definition) => {
      const evaluator = evaluators.configuration(definition);
      return {
        definition,
        manages: textOf(recordOf(definition.spec).remediationAction).toLowerCase() === 'enforce',
        rows: evaluator?.related ?? [],
        evaluated: evaluator?.knows(bareVersion(definition)) ?? false,
      };
    });
}

function claimantsOf(
  { deliveries, store, evaluators }: Census,
  { name, state, assignment: held }: Delivery,
  { except }: { except?: string },
): Claimant[] {
  // A suspended policy keeps what it had, for as long as no other has taken its templates.
  const assignment = state === 'Suspended' ? undefined : held;
  const owned = new Map(
    store.ownedBy(name).map((object) => [templateKey(object), evaluators.configuration(object)]),
  );
  // With no spec at hand, or one that waits, all that the released spec had is still in force.
  const frozen = !assignment || waits(assignment);
  const current = (assignment ? plansOf(assignment) : [])
    .filter(({ key }) => key !== except)
    .map(({ key, definition, enforce }) => {
      const evaluator = owned.get(key);
      const evaluated = Boolean(assignment && evaluator?.knows(versionOf(assignment)));
      const remembered = frozen || !evaluated ? evaluator?.inventory.objects : undefined;
      const rows = [...(evaluator?.related ?? []), ...(remembered ?? [])];
      owned.delete(key);
      return { definition, manages: enforce || frozen, rows, evaluated };
    });
  const dropped = [...(frozen ? owned.values() : [])].map((evaluator) => ({
    manages: true,
    rows: [...(evaluator?.related ?? []), ...(evaluator?.inventory.objects ?? [])],
    evaluated: true,
  }));
  const offered = deliveries.offered(name);
  const coming = (
    offered && offered.order.to !== 'Remove' && (!assignment || versionOf(offered) !== versionOf(assignment))
      ? plansOf(offered)
      : []
  ).map(({ definition }) => ({ definition, manages: true, rows: [], evaluated: false }));
  return [...current, ...dropped, ...coming];
}
