import { describe, expect, it } from 'vitest';
import { replicaAnnotations } from '#protocol';
import { faultOfBadChange, faultOfGoodChange, faultOfRollback } from './verdicts.js';

const NAMES = ['canary', 'stage', 'prod'];
const containers = [{ image: 'app:2' }];
const spec = { replicas: 1, template: { spec: { containers } } };
const pod = (image, status) => ({
  spec: { containers: [{ image }] },
  status: { containerStatuses: [{ state: {}, ...status }] },
});

describe('the good change', () => {
  const view = (rolloutStatus, seconds, readyImage = 'app:2') => ({
    rollout: { rolloutStatus, message: 'why' },
    clusters: NAMES.map((name, index) => ({
      name,
      deployment: seconds[index] && {
        metadata: { creationTimestamp: `2026-01-01T00:00:0${seconds[index]}Z` },
        spec,
      },
      pods: [pod(readyImage, { ready: true })],
    })),
  });

  it.each([
    ['went in order', view('Succeeded', [1, 4, 7]), undefined],
    ['halted', view('Failed', [1]), 'the good change did not succeed: why'],
    ['missed a cluster', view('Succeeded', [1, 4]), 'prod has no Deployment, although the rollout succeeded'],
    [
      'left only old Pods ready',
      view('Succeeded', [1, 4, 7], 'app:1'),
      'canary passed before its Pods were ready',
    ],
    ['reached two waves at once', view('Succeeded', [1, 4, 4]), 'prod got its Deployment before its turn'],
  ])('%s', (_name, seen, fault) => {
    expect(faultOfGoodChange(seen)).toBe(fault);
  });
});

describe('the bad change', () => {
  const released = { revision: 'old', stamp: 'stamp', order: { to: 'Release' } };
  const next = { revision: 'new', round: 2, digest: 'd' };
  const view = (versions, { halt = {}, reported = 'new', reason = 'ImagePullBackOff' } = {}) => ({
    rollout: { halt, message: 'why' },
    clusters: NAMES.map((name, index) => ({
      name,
      deployment: { metadata: { resourceVersion: versions[index] }, spec },
      pods: [pod('app:2', { state: { waiting: { reason } } })],
      replica: {
        metadata: {
          name: 'policies.web',
          namespace: name,
          annotations: replicaAnnotations(name, released, { next }),
        },
        status: {
          compliant: 'Compliant',
          preview: { revision: reported, forecasts: [{ effect: 'Update' }] },
        },
      },
    })),
  });

  it.each([
    ['halted at the canary', view('923'), undefined],
    ['did not halt', view('923', { halt: null }), 'the bad change did not halt: why'],
    ['never reached the canary', view('123'), 'the bad change never reached canary'],
    [
      'halted for another cause',
      view('923', { reason: 'ContainerCreating' }),
      'no Pod on canary failed to pull the image',
    ],
    ['touched prod', view('928'), 'the bad change altered the Deployment on prod'],
    ['went unseen by stage', view('923', { reported: 'old' }), 'stage did not preview the change'],
  ])('%s', (_name, after, fault) => {
    expect(faultOfBadChange(view('123'), after)).toBe(fault);
  });
});

describe('the rollback', () => {
  const view = (more = {}, ready = true) => ({
    clusters: [
      { name: 'canary', deployment: { spec: { ...spec, ...more } }, pods: [pod('app:2', { ready })] },
    ],
  });

  it.each([
    ['restored the spec', view(), undefined],
    ['left a field behind', view({ paused: true }), 'the Deployment on canary is not as it was'],
    ['left no Pod ready', view({}, false), 'canary is back before its Pods are ready'],
  ])('%s', (_name, seen, fault) => {
    expect(faultOfRollback(view(), seen)).toBe(fault);
  });
});
