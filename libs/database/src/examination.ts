import { IS_OPEN, type Database } from './database.js';
import { lacksSchema } from './errors.js';

export interface StoreFacts {
  isStandby: boolean;
  freeConnections: number;
  /** Connections that hubs have to this database. */
  hubs: number;
  /** Undefined if no hub has made the schema. */
  store?: { hub: string | null; isOpen: boolean };
}

/** Only reads, and needs no open store. */
export async function examineStore(database: Database): Promise<StoreFacts> {
  const [server] = await database.query<StoreFacts>(
    `SELECT pg_is_in_recovery() AS "isStandby",
       (current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
         - count(*) FILTER (WHERE datname IS NOT NULL))::int AS "freeConnections",
       count(*) FILTER (WHERE datname = current_database() AND application_name = 'tranche-hub')::int AS hubs
     FROM pg_stat_activity`,
  );
  const facts = server as StoreFacts;
  if (facts.isStandby) return facts;
  try {
    const [store] = await database.query<StoreFacts['store']>(
      `SELECT hub, ${IS_OPEN} AS "isOpen" FROM tranche.store`,
    );
    return { ...facts, store };
  } catch (error) {
    if (lacksSchema(error)) return facts;
    throw error;
  }
}
