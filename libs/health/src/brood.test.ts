import { expect, it } from 'vitest';
import { broodOf, judgeBrood } from './brood.js';

const workload = (kind, status = {}, annotations = {}) => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { name: 'web', uid: 'web', generation: 2, annotations },
  spec: { selector: { matchLabels: { app: 'web' } } },
  status: { observedGeneration: 2, updatedReplicas: 1, ...status },
});
const set = (revision, owner = 'web') => ({
  metadata: {
    uid: `set-${revision}`,
    ownerReferences: [{ uid: owner }],
    annotations: { 'deployment.kubernetes.io/revision': `${revision}` },
  },
});
const broken = (uid, metadata = {}, phase = 'Pending') => ({
  metadata: { name: 'p', ownerReferences: [{ uid }], ...metadata },
  status: { phase, containerStatuses: [{ name: 'app', state: { waiting: { reason: 'ErrImagePull' } } }] },
});
const deployment = workload('Deployment');
const statefulSet = workload('StatefulSet', { updateRevision: 'b' });
const daemonSet = workload('DaemonSet', {}, { 'deprecated.daemonset.template.generation': '2' });
const labelled = (key, value) => broken('web', { labels: { [key]: value } });

it.each([
  ['of the newest ReplicaSet', deployment, broken('set-10'), 'Degraded'],
  ['of the one before', deployment, broken('set-9'), 'Progressing'],
  [
    'that Recreate has yet to delete',
    workload('Deployment', { updatedReplicas: 0 }),
    broken('set-10'),
    'Progressing',
  ],
  [
    'from before an edit that is not yet seen',
    workload('Deployment', { observedGeneration: 1 }),
    broken('set-10'),
    'Progressing',
  ],
  ['of another Deployment with the same labels', deployment, broken('set-11'), undefined],
  ['that was evicted', deployment, broken('set-10', {}, 'Failed'), undefined],
  ['that is on its way out', deployment, broken('set-10', { deletionTimestamp: 'now' }), undefined],
  ["of a StatefulSet's new revision", statefulSet, labelled('controller-revision-hash', 'b'), 'Degraded'],
  ['of its old one', statefulSet, labelled('controller-revision-hash', 'a'), 'Progressing'],
  ["of a DaemonSet's new template", daemonSet, labelled('pod-template-generation', '2'), 'Degraded'],
  ['of its old one', daemonSet, labelled('pod-template-generation', '1'), 'Progressing'],
])('weighs a broken pod %s', (_, owner, pod, state) => {
  expect(judgeBrood(broodOf(owner), [pod], [set(9), set(10), set(11, 'other')]).finding?.state).toBe(state);
});
