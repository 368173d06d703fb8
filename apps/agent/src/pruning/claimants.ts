import { isWaiting, KINDS, type Unstructured } from '#api';
import { recordOf, textOf } from '../fields.js';
import type { Delivery, Replicas } from '../hub/replicas.js';
import { plansOf, templateKey } from '../policies/plan.js';
import { versionOf } from '../policies/replica.js';
import { bareVersion } from '../templates/bare-version.js';
import type { Evaluators } from '../templates/evaluators.js';
import type { TemplateStore } from '../templates/template-store.js';
import type { Claimant } from './claims.js';

export interface Census {
  replicas: Replicas;
  store: TemplateStore;
  evaluators: Evaluators;
}

/** Every template on the cluster but `pruning`. `inDoubt` marks those whose policy may be about to go. */
export function findClaimants(census: Census, pruning: Unstructured): (Claimant & { inDoubt: boolean })[] {
  const { replicas, store, evaluators } = census;
  const owner = store.ownerOf(pruning);
  const bare = store
    .all(KINDS.ConfigurationPolicy)
    .filter((object) => !store.ownerOf(object) && !object.metadata.deletionTimestamp)
    .filter((object) => templateKey(object) !== templateKey(pruning))
    .map((definition) => {
      const evaluator = evaluators.configuration(definition);
      return {
        definition,
        manages: textOf(recordOf(definition.spec).remediationAction).toLowerCase() === 'enforce',
        rows: evaluator?.related ?? [],
        evaluated: evaluator?.knows(bareVersion(definition)) ?? false,
        inDoubt: false,
      };
    });
  const delivered = replicas
    .list()
    .filter(({ state }) => state !== 'removed')
    .flatMap((delivery) =>
      claimantsOf(census, delivery, delivery.name === owner ? templateKey(pruning) : undefined).map(
        (claimant) => ({
          ...claimant,
          inDoubt: delivery.state === 'unsettled',
        }),
      ),
    );
  return [...bare, ...delivered];
}

function claimantsOf(
  { replicas, store, evaluators }: Census,
  { name, replica }: Delivery,
  except?: string,
): Claimant[] {
  const owned = new Map(
    store.ownedBy(name).map((object) => [templateKey(object), evaluators.configuration(object)]),
  );
  // With no spec at hand, or one that waits, all that the released spec had is still in force.
  const frozen = !replica || isWaiting(replica);
  const current = (replica ? plansOf(replica) : [])
    .filter(({ key }) => key !== except)
    .map(({ key, definition, enforce }) => {
      const evaluator = owned.get(key);
      const evaluated = Boolean(replica && evaluator?.knows(versionOf(replica)));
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
  const offered = replicas.offered(name);
  const coming = (
    offered && (!replica || versionOf(offered) !== versionOf(replica)) ? plansOf(offered) : []
  ).map(({ definition }) => ({ definition, manages: true, rows: [], evaluated: false }));
  return [...current, ...dropped, ...coming];
}
