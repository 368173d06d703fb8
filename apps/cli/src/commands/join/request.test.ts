import { expect, it } from 'vitest';
import { joinRequest } from './request.js';

const defaults = { agentNamespace: 'tranche-agent', tokenTtl: '24h' };

it('turns the cluster set into its label', () => {
  const flags = { ...defaults, label: ['example.com/tier=1', ' empty='], clusterSet: 'europe' };
  expect(joinRequest('prod-1', flags)).toEqual({
    name: 'prod-1',
    labels: { 'example.com/tier': '1', empty: '', 'cluster.open-cluster-management.io/clusterset': 'europe' },
    lifetimeSeconds: 86_400,
  });
});

it.each([
  ['Prod.1', {}, 'valid namespace name'],
  ['kube-system', {}, 'reserved'],
  ['default', {}, 'reserved'],
  ['c1', { label: ['environment'] }, 'not a label'],
  ['c1', { label: ['a=b c'] }, 'not a label'],
  ['c1', { clusterSet: 'a/b' }, 'not a label'],
  ['c1', { tokenTtl: '9m' }, '--token-ttl'],
  ['c1', { tokenTtl: '7d' }, '--token-ttl'],
  ['c1', { agentNamespace: '' }, '--agent-namespace'],
])('refuses %s with %j', (name, flags, message) => {
  expect(() => joinRequest(name, { ...defaults, ...flags })).toThrow(message);
});
