import { expect, it } from 'vitest';
import { LABELS } from '#api';
import { claimFacts, nodeResources, resourceFacts } from './cluster-facts.js';

const typed = { apiVersion: 'v1', kind: 'K' };

it('sums capacity over all nodes, and allocatable over the schedulable ones', () => {
  const amounts = { cpu: '1250m', memory: '1536Mi', pods: '512' };
  const nodes = [false, true].map((unschedulable) =>
    nodeResources({
      ...typed,
      metadata: { name: 'n' },
      spec: { unschedulable },
      status: { capacity: amounts, allocatable: amounts },
    }),
  );
  expect(resourceFacts(nodes)).toEqual({
    capacity: { cpu: '2500m', memory: '3Gi', pods: '1024' },
    allocatable: amounts,
  });
});

it('reports the reserved claims and the first 20 others, less hidden ones', () => {
  const claim = (name: string, labels = {}) => ({
    ...typed,
    metadata: { name, labels },
    spec: { value: 'v' },
  });
  const names = Array.from({ length: 25 }, (_, index) => `c${index + 10}`);
  const claims = [
    claim('a', { [LABELS.spokeOnly]: '' }),
    ...names.toReversed().map((name) => claim(name)),
    claim('id.k8s.io'),
  ];
  expect(claimFacts(claims).clusterClaims?.map(({ name }) => name)).toEqual([
    'id.k8s.io',
    ...names.slice(0, 20),
  ]);
});
