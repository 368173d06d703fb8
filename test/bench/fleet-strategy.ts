// What an edit of a FleetStrategy costs: npx tsx test/bench/fleet-strategy.ts [POLICIES] [CLUSTERS] [CLUSTERS FOR EACH POLICY]
// It runs the real engine in memory, so the CPU time includes the stand-in for the API server.
import { KINDS } from '#api';
import { decidePlacements, MemoryAgentLink, MemoryHub, MemoryStore } from '#engine/in-memory';
import { readAssignment } from '#protocol';
import { VirtualClock } from '#scheduling';
import { binding, configMapPolicy, object, placement } from '../support/builders.js';

const [policies = 500, clusters = 1000, reach = 100] = process.argv.slice(2).map(Number);
const NAMESPACES = 10;
const clock = new VirtualClock(Date.parse('2026-03-02T10:00:00Z'));
const store = new MemoryStore(clock);

function strategy(name: string, minSuccessTime: string, spec: object = {}) {
  const stages = ['canary', 'prod'].map((environment) => ({
    name: environment,
    clusterSelector: { matchLabels: { environment } },
  }));
  const rolloutStrategy = { type: 'ProgressivePerGroup', progressivePerGroup: { minSuccessTime } };
  return object(KINDS.FleetStrategy, name, { spec: { mode: 'Required', stages, rolloutStrategy, ...spec } });
}

for (let index = 0; index < clusters; index++) {
  const metadata = {
    labels: { environment: index % reach === 0 ? 'canary' : 'prod', part: `${Math.floor(index / reach)}` },
  };
  store.apply(object(KINDS.ManagedCluster, `c${index}`, { metadata, spec: { hubAcceptsClient: true } }));
}
for (let index = 0; index < policies; index++) {
  const namespace = `team-${index % NAMESPACES}`;
  const root = configMapPolicy(`${namespace}/p${index}`, { version: 'v1' });
  store.apply(
    object(KINDS.ManagedClusterSetBinding, `${namespace}/global`, { spec: { clusterSet: 'global' } }),
  );
  const labelSelector = { matchLabels: { part: `${(index % NAMESPACES) % Math.ceil(clusters / reach)}` } };
  const fleet = placement(`${namespace}/fleet`, [], {
    predicates: [{ requiredClusterSelector: { labelSelector } }],
  });
  for (const item of [fleet, root, binding(root, 'fleet')]) store.apply(item);
}
decidePlacements(store);

const hub = new MemoryHub(store);
await clock.advance(60_000);
for (const replica of store.list('Policy').filter(({ metadata }) => /^c\d/.test(metadata.namespace))) {
  const { stamp } = readAssignment(replica).assignment;
  const { namespace, name } = replica.metadata;
  new MemoryAgentLink(store, namespace).report(name, { stamp, compliant: 'Compliant' });
}
await clock.advance(60_000);
const succeeded = store.list('PolicyRollout').filter(({ status }) => status?.rolloutStatus === 'Succeeded');
if (succeeded.length !== policies) throw new Error(`${succeeded.length} of ${policies} rollouts succeeded`);

let writes = { replicas: 0, records: 0, roots: 0 };
store.watch('*', ({ kind, metadata }) => {
  if (kind === 'PolicyRollout') writes.records++;
  if (kind === 'Policy') writes[metadata.namespace.startsWith('team-') ? 'roots' : 'replicas']++;
});

async function measure(what: string, edit: object) {
  writes = { replicas: 0, records: 0, roots: 0 };
  const before = process.cpuUsage();
  store.apply(edit);
  await clock.advance(60_000);
  const { user, system } = process.cpuUsage(before);
  console.log(`${what}: ${((user + system) / 1000).toFixed(0)} ms of CPU, writes ${JSON.stringify(writes)}`);
}

const only = (name: string) => ({
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
});
const notThat = {
  matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'NotIn', values: ['new'] }],
};
console.log(`${policies} policies in ${NAMESPACES} namespaces, each on ${reach} of ${clusters} clusters`);
await measure('made, for all', strategy('company', '1m'));
await measure('its soak edited', strategy('company', '2m'));
await measure(
  'its selector edited, for no policy',
  strategy('company', '2m', { namespaceSelector: notThat }),
);
await measure('another made, for no policy', strategy('a-team', '3m', only('new')));
await measure('that one moved to a tenth of them', strategy('a-team', '3m', only('team-0')));
hub.stop();
if (hub.errors.length > 0) throw hub.errors[0];
