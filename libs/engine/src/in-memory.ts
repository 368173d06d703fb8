export type { Conditions, StoreRequest } from './in-memory/connection.js';
export { MemoryAgentLink } from './in-memory/agent-link.js';
export { MemoryConnection } from './in-memory/connection.js';
export { desiredStateOf, MemoryHub, type MemoryHubOptions, type MemoryHubParts } from './in-memory/hub.js';
export { decidePlacements } from './in-memory/placements.js';
export { MemoryStore } from './in-memory/store.js';
export { MemoryTransport } from './in-memory/transport.js';
