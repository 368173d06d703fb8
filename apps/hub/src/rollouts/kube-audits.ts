import { KINDS, type AuditRecord } from '#api';
import type { AuditStore } from '#engine';
import { parseObjectKey, type KubeClient } from '#kube';
import { stored } from '../transport/store-failures.js';

export function kubeAudits(client: KubeClient): AuditStore {
  const kind = KINDS.RolloutRecord;
  return {
    read: (key, signal) => stored(client.get<AuditRecord>(kind, parseObjectKey(key), { signal })),
    async save(record, signal) {
      const verb = record.metadata.resourceVersion ? 'update' : 'create';
      await stored(client.withoutReplies()[verb](kind, record, { signal, fieldValidation: 'Strict' }));
    },
    async *list(namespace, signal) {
      const pages = client.listPages(kind, { namespace: namespace || undefined, metadataOnly: true, signal });
      for await (const { items } of pages)
        for (const { metadata } of items) yield { ...metadata, managedFields: undefined };
    },
    async delete(metadata, signal) {
      const { uid, resourceVersion } = metadata;
      await stored(client.delete(kind, metadata, { preconditions: { uid, resourceVersion }, signal }));
    },
  };
}
