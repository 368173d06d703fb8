import { findCondition, KINDS, kubeTime, type Condition, type KubeObject } from '#api';
import { customResourceDefinitions } from '#api/schemas';
import type { KubeClient } from '#kube';
import { pollUntil } from './poll.js';

type Definition = KubeObject & { status?: { conditions?: Condition[] } };

/** Resolves once every kind is served at full speed. */
export async function installCrds(client: KubeClient): Promise<void> {
  await Promise.all(customResourceDefinitions().map((definition) => install(client, definition)));
}

async function install(client: KubeClient, definition: Definition): Promise<void> {
  const resource = KINDS.CustomResourceDefinition;
  await client.withoutReplies().create(resource, definition);
  const conditions = await pollUntil(`${definition.metadata.name} to be established`, async () => {
    const found = (await client.get<Definition>(resource, definition.metadata))?.status?.conditions;
    return findCondition(found, 'Established')?.status === 'True' && found;
  });
  // For five seconds after a CRD is established, the API server holds each create of its kind for two,
  // so that its peers can catch up. This server has none.
  const lastTransitionTime = kubeTime(Date.now() - 60_000);
  await client.withoutReplies().patchStatus(resource, definition.metadata, {
    status: { conditions: conditions.map((condition) => ({ ...condition, lastTransitionTime })) },
  });
}
