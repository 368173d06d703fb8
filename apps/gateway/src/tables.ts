import { Members, Replicas, Signs, type Database } from '#database';

/** All that a gateway reads and writes. */
export interface Tables {
  members: Members;
  replicas: Replicas;
  signs: Signs;
}

export function tablesOf(database: Database): Tables {
  return { members: new Members(database), replicas: new Replicas(database), signs: new Signs(database) };
}
