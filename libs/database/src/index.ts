export { contentOf } from './contents.js';
export * from './custody.js';
export { checkDatabaseUrl, Database, type Head } from './database.js';
export { DatabaseError } from './errors.js';
export * from './feed.js';
export type { Marks } from './marks.js';
export * from './members.js';
export * from './replicas.js';
export * from './signs.js';
