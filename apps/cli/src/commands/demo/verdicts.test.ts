import { describe, expect, it } from 'vitest';
import { ANNOTATIONS } from '#api';
import { faultOfBadChange, faultOfGoodChange } from './verdicts.js';

const NAMES = ['canary', 'stage', 'prod'];

describe('the good change', () => {
  const view = (rolloutStatus, seconds) => ({
    rollout: { rolloutStatus, message: 'why' },
    clusters: NAMES.map((name, index) => ({
      name,
      deployment: seconds[index] && {
        metadata: { creationTimestamp: `2026-01-01T00:00:0${seconds[index]}Z` },
      },
    })),
  });

  it.each([
    ['went in order', view('Succeeded', [1, 4, 7]), undefined],
    ['halted', view('Failed', [1]), 'the good change did not succeed: why'],
    ['missed a cluster', view('Succeeded', [1, 4]), 'prod has no Deployment, although the rollout succeeded'],
    ['reached two waves at once', view('Succeeded', [1, 4, 4]), 'prod got its Deployment before its turn'],
  ])('%s', (_name, seen, fault) => {
    expect(faultOfGoodChange(seen)).toBe(fault);
  });
});

describe('the bad change', () => {
  const view = (versions, { halt = {}, reported = 'new' } = {}) => ({
    rollout: { halt, message: 'why' },
    clusters: NAMES.map((name, index) => ({
      name,
      deployment: { metadata: { resourceVersion: versions[index] } },
      replica: {
        metadata: { annotations: { [ANNOTATIONS.waiting]: 'true', [ANNOTATIONS.lastReplicated]: 'new' } },
        status: { lastReplicated: reported, compliant: 'NonCompliant' },
      },
    })),
  });

  it.each([
    ['halted at the canary', view('923'), undefined],
    ['did not halt', view('923', { halt: null }), 'the bad change did not halt: why'],
    ['never reached the canary', view('123'), 'the bad change never reached canary'],
    ['touched prod', view('928'), 'the bad change altered the Deployment on prod'],
    ['went unseen by stage', view('923', { reported: 'old' }), 'stage did not report the change as waiting'],
  ])('%s', (_name, after, fault) => {
    expect(faultOfBadChange(view('123'), after)).toBe(fault);
  });
});
