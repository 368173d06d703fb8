// Renders a fleet's copies of a 5 KB policy with three hub look-ups: first each revision, then each content.
// Run with `npx tsx test/bench/render.ts [clusters]` after a build. The look-ups are served from memory,
// as the hub serves them from its watches.
import { KINDS } from '#api';
import type { ManagedCluster, Policy, PolicyOverride } from '#api';
import { copySource, createRenderer, staticObjects, throwawayKeys } from '#replica';
import { mustHave, object, policy } from '../support/builders.js';

const REGIONS = ['eu', 'us', 'ap', 'sa'];
const count = Number(process.argv[2] ?? 10_000);
const clusters = Array.from({ length: count }, (_, index) => {
  const name = `cluster-${index}`;
  const labels = { name, region: REGIONS[index % REGIONS.length] };
  return object(KINDS.ManagedCluster, name, { metadata: { labels } }) as ManagedCluster;
});

const configMap = (name: string, entries: string[][]) =>
  object(KINDS.ConfigMap, `policies/${name}`, { data: Object.fromEntries(entries) });
const hub = [
  configMap('release', [['image', 'docker.io/shop/web:1.2.3']]),
  configMap(
    'endpoints',
    REGIONS.map((region) => [region, `https://${region}.example.com`]),
  ),
  configMap(
    'sizes',
    [...REGIONS, ...clusters.map(({ metadata }) => metadata.name)].map((key, index) => [key, `${index + 1}`]),
  ),
];

/** `key` picks the entry of the third look-up. */
function webPolicy(key?: string): Policy {
  const read = (name: string, entry: string, more = '') =>
    key ? `{{hub fromConfigMap "" "${name}" ${entry}${more} hub}}` : 'fixed';
  const env = [
    { name: 'ENDPOINT', value: read('endpoints', '.ManagedClusterLabels.region') },
    ...Array.from({ length: 90 }, (_, index) => ({
      name: `SETTING_${index}`,
      value: `a-plain-value-${index}`,
    })),
  ];
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web', namespace: 'shop' },
    spec: {
      replicas: read('sizes', key ?? '', ' | toInt'),
      template: { spec: { containers: [{ name: 'web', image: read('release', '"image"'), env }] } },
    },
  };
  return policy('policies/web', [mustHave('web', [deployment])]) as Policy;
}

const mirror = object(KINDS.PolicyOverride, 'policies/mirror', {
  spec: {
    clusterSelector: { matchLabels: { region: 'eu' } },
    patch: [
      {
        op: 'replace',
        select: '$.spec.template.spec.containers[*].image',
        path: '/spec/template/spec/containers/#0/image',
        value: '{{ .SelectedItem | replace "docker.io" "mirror.example.com" }}',
      },
    ],
  },
}) as PolicyOverride;

async function timed<T>(work: () => Promise<T>): Promise<{ result: T; wallMs: number; cpuMs: number }> {
  const [startMs, startCpu] = [performance.now(), process.cpuUsage()];
  const result = await work();
  const { user, system } = process.cpuUsage(startCpu);
  return {
    result,
    wallMs: Math.round(performance.now() - startMs),
    cpuMs: Math.round((user + system) / 1000),
  };
}

async function measure(root: Policy, overrides: PolicyOverride[] = []) {
  const environment = {
    objects: staticObjects(hub),
    keys: throwawayKeys(),
    setMembers: () => undefined,
    now: Date.now,
  };
  const revisions = await timed(async () => {
    const renderer = createRenderer(copySource(root, overrides), environment);
    const copies = [];
    for (const cluster of clusters) copies.push(await renderer.render({ cluster, enforce: false }));
    return copies;
  });
  const contents = await timed(async () => {
    for (const copy of revisions.result) await copy.content();
  });
  const error = revisions.result.find((copy) => copy.error)?.error;
  if (error) throw new Error(error);
  return {
    bytes: JSON.stringify(root.spec).length,
    distinct: new Set(revisions.result.map(({ revision }) => revision)).size,
    'revisions CPU ms': revisions.cpuMs,
    'contents CPU ms': contents.cpuMs,
    'total CPU ms': revisions.cpuMs + contents.cpuMs,
    'total wall ms': revisions.wallMs + contents.wallMs,
  };
}

console.log(`${count} clusters`);
console.table({
  'look-ups by cluster': await measure(webPolicy('.ManagedClusterName')),
  'the same, with an override': await measure(webPolicy('.ManagedClusterName'), [mirror]),
  'look-ups by region': await measure(webPolicy('.ManagedClusterLabels.region')),
  plain: await measure(webPolicy()),
});
