import { describe, expect, it } from 'vitest';
import { hasHealth, judge, needsDefinition } from './judge.js';

const of =
  (apiVersion, kind) =>
  (status, spec = {}, metadata = {}) => ({
    apiVersion,
    kind,
    metadata: { name: 'web', generation: 2, ...metadata },
    spec,
    status,
  });
const seen = (kind) => (status, spec?) => of('apps/v1', kind)({ observedGeneration: 2, ...status }, spec);
const [deployment, statefulSet, daemonSet, replicaSet] = [
  'Deployment',
  'StatefulSet',
  'DaemonSet',
  'ReplicaSet',
].map(seen);
const job = of('batch/v1', 'Job');
const pod = of('v1', 'Pod');
const crd = of('apiextensions.k8s.io/v1', 'CustomResourceDefinition');
const apiService = of('apiregistration.k8s.io/v1', 'APIService');
const csv = of('operators.coreos.com/v1alpha1', 'ClusterServiceVersion');
const installPlan = of('operators.coreos.com/v1alpha1', 'InstallPlan');
const widget = of('example.com/v1', 'Widget');

const is = (type, status = 'True', more = {}) => ({ conditions: [{ type, status, ...more }] });
const counts = (replicas, updatedReplicas, availableReplicas) => ({
  replicas,
  updatedReplicas,
  availableReplicas,
});
const nodes = (desiredNumberScheduled, updatedNumberScheduled, numberAvailable) => ({
  desiredNumberScheduled,
  updatedNumberScheduled,
  numberAvailable,
});
const running = (container) => ({ phase: 'Running', containerStatuses: [{ name: 'app', ...container }] });
const waiting = (reason) => running({ state: { waiting: { reason } } });
const THREE = { replicas: 3 };
const ON_DELETE = { ...THREE, updateStrategy: { type: 'OnDelete' } };
const partition = (at) => ({ ...THREE, updateStrategy: { rollingUpdate: { partition: at } } });
const LATE = is('Progressing', 'False', { reason: 'ProgressDeadlineExceeded' });
const CRASHED = { terminated: { reason: 'OOMKilled', exitCode: 137 } };
const said = ({ state, cause, detail }) => [state, cause, detail].filter(Boolean).join(': ');
const BEHIND = 'Progressing: has a spec that its controller has not yet seen';

it.each([
  ['a Deployment that is rolled out', deployment(counts(3, 3, 3), THREE), 'Healthy'],
  ['one scaled to nothing', deployment({}, { replicas: 0 }), 'Healthy'],
  ['one just made, with no replicas', of('apps/v1', 'Deployment')({}, { replicas: 0 }), BEHIND],
  ['one just edited', deployment({ ...counts(3, 3, 3), observedGeneration: 1 }, THREE), BEHIND],
  ['one just mended', deployment({ ...LATE, observedGeneration: 1 }), BEHIND],
  [
    'old pods that are available',
    deployment({ ...counts(4, 1, 3), ...is('Available') }, THREE),
    'Progressing: has 1 of 3 pods updated',
  ],
  [
    'one old pod beside one new',
    deployment({ ...counts(2, 1, 1), ...is('Available') }),
    'Progressing: still has 1 old pod',
  ],
  [
    'new pods that are not available',
    deployment(counts(3, 3, 2), THREE),
    'Progressing: has 2 of 3 pods available',
  ],
  [
    'its own deadline',
    deployment({ ...counts(2, 1, 1), ...LATE }),
    'Degraded: is past its progressDeadlineSeconds',
  ],
  [
    'a quota',
    deployment(is('ReplicaFailure', 'True', { message: 'exceeded quota' })),
    'Degraded: cannot make its pods: exceeded quota',
  ],
  [
    'a pause before an edit',
    deployment(counts(1, 0, 1), { paused: true }),
    'Progressing: is paused, and has 0 of 1 pods updated',
  ],
  ['a pause with nothing to do', deployment(counts(1, 1, 1), { paused: true }), 'Healthy'],
  [
    'a StatefulSet halfway',
    statefulSet(counts(3, 2, 3), partition(0)),
    'Progressing: has 2 of 3 pods updated',
  ],
  ['one at its partition', statefulSet(counts(3, 1, 3), partition(2)), 'Healthy'],
  [
    'one before its partition',
    statefulSet(counts(3, 0, 3), partition(2)),
    'Progressing: has 0 of 1 pods updated',
  ],
  [
    'one within minReadySeconds',
    statefulSet({ ...counts(3, 3, 2), readyReplicas: 3 }, THREE),
    'Progressing: has 2 of 3 pods available',
  ],
  ['one with OnDelete', statefulSet(counts(3, 0, 3), ON_DELETE), 'Healthy'],
  [
    'one with OnDelete that is down',
    statefulSet(counts(3, 0, 0), ON_DELETE),
    'Progressing: has 0 of 3 pods available',
  ],
  ['a DaemonSet halfway', daemonSet(nodes(3, 1, 3)), 'Progressing: has 1 of 3 pods updated'],
  ['one with a pod down', daemonSet(nodes(3, 3, 2)), 'Progressing: has 2 of 3 pods available'],
  ['one with OnDelete', daemonSet(nodes(3, 0, 3), ON_DELETE), 'Healthy'],
  ['one that fits no node', daemonSet(nodes(0, 0, 0)), 'Healthy'],
  ['a ReplicaSet', replicaSet({ availableReplicas: 3 }, THREE), 'Healthy'],
  ['one that is refused pods', replicaSet(is('ReplicaFailure')), 'Degraded: cannot make its pods'],
  ['a running Job', job({ active: 1, startTime: '2026-01-01T00:00:00Z' }), 'Progressing: has not completed'],
  ['a complete one', job(is('Complete')), 'Healthy'],
  [
    'a failed one',
    job(is('Failed', 'True', { reason: 'BackoffLimitExceeded' })),
    'Degraded: has failed: BackoffLimitExceeded',
  ],
  ['one meant to be suspended', job(is('Suspended'), { suspend: true }), 'Healthy'],
  ['one just resumed', job(is('Suspended'), { suspend: false }), 'Progressing: has not completed'],
  ['a ready Pod', pod({ phase: 'Running', ...is('Ready') }), 'Healthy'],
  ['one that is not', pod({ phase: 'Running', ...is('Ready', 'False') }), 'Progressing: is not ready'],
  ['one that has ended well', pod({ phase: 'Succeeded' }), 'Healthy'],
  [
    'a failed one',
    pod({ ...running({ state: CRASHED }), phase: 'Failed' }),
    'Degraded: has failed in container app (OOMKilled, exit code 137)',
  ],
  [
    'one that runs to an end',
    pod({ phase: 'Running', ...is('Ready') }, { restartPolicy: 'Never' }),
    'Progressing: has not completed',
  ],
  [
    'one with no node',
    pod(is('PodScheduled', 'False', { reason: 'Unschedulable' })),
    'Progressing: has no node: Unschedulable',
  ],
  ['a bad image', pod(waiting('ImagePullBackOff')), 'Degraded: has container app in ImagePullBackOff'],
  [
    'a bad init container',
    pod({ initContainerStatuses: waiting('InvalidImageName').containerStatuses }),
    'Degraded: has container app in InvalidImageName',
  ],
  [
    'a crash loop between back-offs',
    pod(running({ state: CRASHED, restartCount: 2 })),
    'Degraded: has container app in CrashLoopBackOff (OOMKilled, exit code 137)',
  ],
  [
    'a crash that a Job may retry',
    pod(waiting('CrashLoopBackOff'), { restartPolicy: 'OnFailure' }),
    'Progressing: has container app in CrashLoopBackOff',
  ],
  ['an established CRD', crd(is('Established')), 'Healthy'],
  ['a new one', crd(undefined), 'Progressing: is not established'],
  ['one whose name is taken', crd(is('NamesAccepted', 'False')), 'Degraded: has a name that is taken'],
  ['an APIService', apiService(is('Available')), 'Healthy'],
  [
    'one with no backend',
    apiService(is('Available', 'False', { reason: 'MissingEndpoints' })),
    'Progressing: is not available: MissingEndpoints',
  ],
  ['an operator', csv({ phase: 'Succeeded' }), 'Healthy'],
  ['one that installs', csv({ phase: 'Installing' }), 'Progressing: has not succeeded yet'],
  [
    'one that failed',
    csv({ phase: 'Failed', reason: 'OwnerConflict' }),
    'Degraded: has failed: OwnerConflict',
  ],
  ['a plan that waits', installPlan({ phase: 'RequiresApproval' }), 'Healthy'],
  ['a plan that failed', installPlan({ phase: 'Failed' }), 'Degraded: has failed'],
  ['a ready custom resource', widget(is('Ready')), 'Healthy'],
  ['one that may be', widget(is('Ready', 'Unknown')), 'Progressing: is not ready'],
  ['one that reconciles', widget(is('Reconciling')), 'Progressing: is reconciling'],
  ['a stalled one', widget(is('Stalled', 'True', { message: 'no chart' })), 'Degraded: is stalled: no chart'],
  ['an old status', widget({ observedGeneration: 1, ...is('Ready') }), BEHIND],
  ['an old status, in text', widget({ observedGeneration: '1' }), BEHIND],
  ['an old Ready', widget(is('Ready', 'True', { observedGeneration: 1 })), BEHIND],
  ['an old condition of no interest', widget(is('Issuing', 'False', { observedGeneration: 1 })), 'Healthy'],
  ['a status of any shape', widget({ conditions: [null, 'Ready', { type: 7 }] }), 'Healthy'],
  ["another group's Deployment", of('example.com/v1', 'Deployment')({ phase: 'Up' }), 'Healthy'],
  [
    'one that is being deleted',
    widget(is('Ready'), {}, { deletionTimestamp: 'now' }),
    'Progressing: is being deleted',
  ],
  [
    'a claim that waits for its first consumer',
    of('v1', 'PersistentVolumeClaim')({ phase: 'Pending' }),
    'Healthy',
  ],
  [
    'a load balancer with no address',
    of('v1', 'Service')({ loadBalancer: {} }, { type: 'LoadBalancer' }),
    'Healthy',
  ],
  ['an Ingress with none', of('networking.k8s.io/v1', 'Ingress')({ loadBalancer: {} }), 'Healthy'],
])('judges %s', (_, object, expected) => expect(said(judge(object))).toBe(expected));

it.each([
  ['conditions', { status: {} }, { properties: { conditions: {} } }, 'Progressing'],
  ['a status of any shape', { status: {} }, undefined, 'Progressing'],
  ['nothing that could be read', { status: {} }, { properties: { bindings: {} } }, 'Healthy'],
  ['no status', undefined, undefined, 'Healthy'],
])('judges a custom resource with no status yet, whose CRD promises %s', (_, subresources, status, state) => {
  const version = { name: 'v1', subresources, schema: { openAPIV3Schema: { properties: { status } } } };
  expect([undefined, is('Ready')].map((each) => needsDefinition(widget(each), []))).toEqual([true, false]);
  expect(judge(widget(undefined), [], crd({}, { versions: [{ name: 'v2' }, version] })).state).toBe(state);
});

describe('a rule', () => {
  const rule = {
    apiVersion: 'example.com/v2',
    kind: 'Widget',
    inProgress: 'self.status.busy',
    failed: "self.status.error != ''",
    current: "self.status.conditions.exists(c, c.type == 'Synced' && c.status == 'True')",
  };

  it.each([
    [is('Synced'), 'Healthy'],
    [{ ...is('Synced'), error: 'x' }, `Degraded: meets its health rule's "failed"`],
    [{ busy: true, error: 'x' }, `Progressing: meets its health rule's "inProgress"`],
    [is('Ready'), `Progressing: does not meet its health rule's "current"`],
    [undefined, `Progressing: gives its health rule's "current" no answer: field not found: status`],
    [{ ...is('Synced'), busy: 'yes' }, `"inProgress" is neither true nor false`],
    [{ ...is('Synced'), observedGeneration: 1 }, BEHIND],
    [is('Synced', 'True', { observedGeneration: 1 }), BEHIND],
    [
      { conditions: [...Array(9000).fill({ type: 'A' }), { type: 'Synced', status: 'True' }] },
      'takes more than 20000 steps',
    ],
  ])('judges status %#', (status, expected) =>
    expect(said(judge(widget(status), [rule]))).toContain(expected),
  );

  it('is not passed by an error in "failed"', () => {
    expect(judge(widget(is('Synced')), [{ ...rule, failed: '1 / 0 == 1' }]).state).toBe('Progressing');
  });

  it('replaces the built-in one, and makes any kind worth a read', () => {
    expect(judge(job({}), [{ apiVersion: 'batch/v1', kind: 'Job', current: 'true' }]).state).toBe('Healthy');
    const service = { apiVersion: 'v1', kind: 'Service' };
    expect([hasHealth(service, []), hasHealth(service, [{ ...service, current: 'true' }])]).toEqual([
      false,
      true,
    ]);
  });
});
