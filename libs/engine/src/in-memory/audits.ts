import { compareNames, type AuditRecord } from '#api';
import { keyOf } from '../keys.js';
import type { AuditStore } from '../ports.js';
import type { MemoryConnection } from './connection.js';

const kind = 'RolloutRecord';

export function memoryAudits(connection: MemoryConnection): AuditStore {
  return {
    read: (key, signal) =>
      connection.send({ verb: 'get', kind, key }, (store) => store.get<AuditRecord>(kind, key), signal),
    async save(record, signal) {
      const verb = record.metadata.resourceVersion ? 'update' : 'create';
      await connection.send({ verb, kind, key: keyOf(record) }, (store) => store[verb](record), signal);
    },
    async *list(key, signal) {
      const all = await connection.send(
        { verb: 'list', kind, key },
        (store) => store.list(kind, key || undefined),
        signal,
      );
      yield* all.sort((a, b) => compareNames(keyOf(a), keyOf(b))).map(({ metadata }) => metadata);
    },
    delete({ namespace, name, resourceVersion }, signal) {
      const key = `${namespace}/${name}`;
      return connection.send(
        { verb: 'delete', kind, key },
        (store) => store.delete(kind, key, { resourceVersion }),
        signal,
      );
    },
  };
}
