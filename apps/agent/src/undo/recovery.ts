// Finds out what became of writes whose result was never stored, as after a crash.
import type { KubeObject, Resource } from '#api';
import { fingerprintOf, isRefusal, type ClusterReader, type ObjectRef, type Step } from '#compliance';
import type { Intent } from './chapters.js';
import type { Journal } from './journal.js';

const OWN_MANAGER = 'tranche';
const CONTROL_PLANE = ['kube-controller-manager', 'kube-scheduler', 'kubelet'];

/** Undefined if the cluster does not serve its kind. */
export async function lookUp(
  reader: ClusterReader,
  { apiVersion, kind, metadata }: ObjectRef,
): Promise<{ resource: Resource; live: KubeObject | undefined } | undefined> {
  const resource = await reader.resolve(apiVersion, kind);
  return resource && { resource, live: await reader.get(resource, metadata.name, metadata.namespace) };
}

export async function recover(journal: Journal, reader: ClusterReader): Promise<void> {
  const { intents } = journal.contents;
  const replaced = new Set([...intents.values()].map(({ step }) => step.verb === 'delete' && step.uid));
  for (const [id, intent] of [...intents]) {
    const step = await outcomeOf(intent, reader).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      return intent.step;
    });
    // A recreation that never began leaves the old object under the new one's name.
    if (step && !(step.verb === 'create' && replaced.has(step.uid))) journal.confirm(id, step);
    else journal.withdraw(id);
  }
}

/** In doubt an update counts as made: one that was not leaves nothing for an undo to find. */
async function outcomeOf({ step, over, replaces }: Intent, reader: ClusterReader): Promise<Step | undefined> {
  const { resource, live } = (await lookUp(reader, step.object)) ?? {};
  const { uid, resourceVersion, deletionTimestamp } = live?.metadata ?? {};
  if (step.verb === 'delete') return uid === step.uid && !deletionTimestamp ? undefined : step;
  if (step.verb !== 'create') return over && resourceVersion === over ? undefined : step;
  if (!resource || !live || uid === replaces) return undefined;

  const managers = (await reader.managedFields(resource, live))
    .filter(({ manager = '', subresource }) => subresource !== 'status' && !CONTROL_PLANE.includes(manager))
    .map(({ manager }) => manager);
  if (managers.length > 0 && !managers.includes(OWN_MANAGER)) return undefined;
  // The fingerprint of what was sent lacks the server's defaults, and so reads as someone's edit.
  const isUntouched = managers.length > 0 && managers.every((manager) => manager === OWN_MANAGER);
  return { ...step, uid, fingerprint: isUntouched ? fingerprintOf(live) : step.fingerprint };
}
