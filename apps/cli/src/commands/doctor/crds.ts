import { CLUSTER_GROUP, KINDS } from '#api';
import {
  customResourceDefinitions,
  servesAllOf,
  type CustomResourceDefinition as Definition,
} from '#api/schemas';
import { listOf } from '#planner/words';
import { hasClusterManager, kindsKeptByAddOns } from '../../beside-ocm.js';
import { orElse, type Examination, type Finding } from './examination.js';

export async function checkCrds({ client, hub }: Examination): Promise<Finding[]> {
  const [isBesideOcm, kept] = await Promise.all([hasClusterManager(client), kindsKeptByAddOns(client)]);
  const missing: Definition[] = [];
  const outdated: Definition[] = [];
  for (const definition of customResourceDefinitions()) {
    const { group, names } = definition.spec;
    // OCM's operator keeps these as it wants them, and a remedy that named their group would overwrite them all.
    if (group === CLUSTER_GROUP && isBesideOcm) continue;
    const live = await client.get<Definition>(KINDS.CustomResourceDefinition, definition.metadata);
    const isOurs = group === CLUSTER_GROUP ? !hub?.externalPlacement : !kept.includes(names.kind);
    if (!live && (isOurs || names.kind !== KINDS.ClusterClaim.kind)) missing.push(definition);
    else if (live && isOurs && !servesAllOf(live, definition)) outdated.push(definition);
  }
  return orElse(
    [
      problem('missing', missing),
      problem('older than this command, so the server drops fields', outdated),
      kept.includes(KINDS.Policy.kind) && {
        status: 'warning',
        message:
          "The hub manages itself, so OCM's add-on keeps its own Policy CRD. That drops a policy's own rolloutStrategy, and a root's conditions.",
        remedy:
          "Give strategies in a FleetStrategy or a PolicySet, or run tranche adopt for the hub's own cluster.",
      },
      isBesideOcm &&
        hub?.externalPlacement === false && {
          status: 'problem',
          message: "Both the hub and OCM's cluster manager write PlacementDecisions and ManagedClusters.",
          remedy: "Upgrade the hub's chart with placement=external.",
        },
    ],
    'All that the hub needs are installed and current.',
  );
}

function problem(fault: string, definitions: Definition[]): Finding | false {
  const groups = [...new Set(definitions.map(({ spec }) => spec.group))];
  return (
    definitions.length > 0 && {
      status: 'problem',
      message: `These are ${fault}: ${listOf(definitions.map(({ spec }) => spec.names.kind))}.`,
      remedy: `tranche crds --group ${groups.join(' ')} | kubectl apply --server-side --force-conflicts -f -`,
    }
  );
}
