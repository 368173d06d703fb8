import { expect } from 'vitest';
import { KINDS } from '#api';
import { perGroup } from '../../../test/support/builders.js';
import { OcmCluster } from './ocm-cluster.js';
import { Stage, web } from './stage.js';

export const DEADLINE = perGroup({ progressDeadline: '1m' });
export const CONSTRAINT = {
  objectDefinition: {
    apiVersion: 'constraints.gatekeeper.sh/v1beta1',
    kind: 'RequiredLabels',
    metadata: { name: 'owner' },
    spec: { enforcementAction: 'deny' },
  },
};
export const ON_DB = {
  apiVersion: KINDS.Policy.apiVersion,
  kind: 'Policy',
  name: 'db',
  compliance: 'Compliant',
};

export function edited(root, edit) {
  const [template] = root.spec['policy-templates'];
  edit(template.objectDefinition, template, root.spec);
  return root;
}
export const renamed = (root) => edited(root, ({ metadata }) => (metadata.name = 'renamed'));
export const beside = (root, template) =>
  edited(root, (_, __, spec) => spec['policy-templates'].push(template));

/** Both clusters run OCM's agent, and have finished a rollout of v1. */
export async function onOcm(first = web('v1')) {
  const stage = new Stage();
  const [canary, prod] = ['canary', 'prod'].map((name) => new OcmCluster(stage, name));
  await stage.apply(first);
  // The first report shows whose agent it is, and the second answers the token.
  for (const cluster of [canary, canary, prod, prod]) await cluster.answer();
  expect(stage.record().rolloutStatus).toBe('Succeeded');
  return { stage, canary, prod };
}
