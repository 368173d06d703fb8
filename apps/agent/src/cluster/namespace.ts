import { KINDS } from '#api';
import { isAlreadyExists, isNotFound } from '#kube';
import type { Context } from '../context.js';

export async function ensureNamespace({ local, clusterName: name }: Context): Promise<void> {
  if (await local.get(KINDS.Namespace, { name })) return;
  await local
    .create(KINDS.Namespace, { apiVersion: 'v1', kind: 'Namespace', metadata: { name } })
    .catch((error) => {
      if (!isAlreadyExists(error)) throw error;
    });
}

/** Creates something in the agent's namespace, making that again if someone has deleted it. */
export async function inNamespace<T>(context: Context, create: () => Promise<T>): Promise<T> {
  try {
    return await create();
  } catch (error) {
    if (!isNotFound(error)) throw error;
    await ensureNamespace(context);
    return create();
  }
}
