import { CLUSTER_GROUP, KINDS } from '#api';
import {
  customResourceDefinitions,
  servesAllOf,
  type CustomResourceDefinition as Definition,
} from '#api/schemas';
import { listOf } from '#planner/words';
import { orElse, type Examination, type Finding } from './examination.js';

export async function checkCrds({ client, hub }: Examination): Promise<Finding[]> {
  const wanted = customResourceDefinitions();
  const missing: Definition[] = [];
  const outdated: Definition[] = [];
  for (const definition of wanted) {
    const live = await client.get<Definition>(KINDS.CustomResourceDefinition, definition.metadata);
    // With external placement, Open Cluster Management's operator keeps these as it wants them.
    const isOurs = !hub?.externalPlacement || definition.spec.group !== CLUSTER_GROUP;
    if (!live && (isOurs || definition.spec.names.kind !== KINDS.ClusterClaim.kind)) missing.push(definition);
    else if (live && isOurs && !servesAllOf(live, definition)) outdated.push(definition);
  }
  return orElse(
    [problem('missing', missing), problem('older than this command, so the server drops fields', outdated)],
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
