import { expect, it } from 'vitest';
import { faultBeforeRendering } from './request.js';

it.each([
  [{ subscription: { name: 'db', chanel: 'fast' } }, 'unknown field "chanel"'],
  [{ subscription: { name: '{{ .Name }}', chanel: '{{ .Channel }}' } }, 'unknown field "chanel"'],
  [{ subscription: { name: 'db', channel: 4.1 } }, 'channel must be text'],
  [{ subscription: { name: 'db', installPlanApproval: 'Manual' } }, 'is prohibited'],
  [{ subscription: { name: 'db' }, operatorGroup: { targetNamespaces: ['a'] } }, 'name is required'],
])('finds the fault in %j with no cluster', (spec, text) => {
  expect(faultBeforeRendering(spec)).toContain(text);
});

it.each([
  { subscription: { name: '{{ .Name }}', namespace: '$ocm_encrypted:AAAA', config: '{{ .Config }}' } },
  { subscription: '{{ .All }}', operatorGroup: { name: 'own', targetNamespaces: '{{ .List }}' } },
])('leaves %j to the cluster', (spec) => {
  expect(faultBeforeRendering(spec)).toBeUndefined();
});
