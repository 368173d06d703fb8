import { describe, expect, it } from 'vitest';
import { CLUSTER_CONDITIONS } from '#api';
import { judgeLease } from './lease-timing.js';

const START = 1_000_000;
const at = (seconds) => START + seconds * 1000;
const read = (seconds, renewTime = 'same') => ({ atMs: at(seconds), renewTime });

/** A cluster with a period of 10 s, on a hub that started at second 0. */
function judge(status, seen, seconds) {
  const conditions = status && [{ type: CLUSTER_CONDITIONS.available, status }];
  const cluster = { spec: { hubAcceptsClient: true, leaseDurationSeconds: 10 }, status: { conditions } };
  const sightings = { hasLease: true, watchingSinceMs: START, availabilitySinceMs: START, ...seen };
  return judgeLease(cluster, sightings, at(seconds));
}

describe('a silent cluster', () => {
  const renewed = { renewedAtMs: at(100) };
  const bothReads = { ...renewed, firstRead: read(130), secondRead: read(150) };

  it('is read after three periods and after five, and only then has stopped', () => {
    expect(judge('True', renewed, 130)).toEqual({ readAtMs: at(130), isSuspect: false });
    expect(judge('True', { ...renewed, firstRead: read(130) }, 150)).toEqual({
      readAtMs: at(150),
      isSuspect: true,
    });
    expect(judge('True', bothReads, 150).verdict).toBe('stopped');
  });

  it('gets two more periods from a hub that wakes late', () => {
    expect(judge('True', { ...renewed, firstRead: read(900) }, 900)).toEqual({
      readAtMs: at(920),
      isSuspect: true,
    });
  });

  it.each([
    ['the watch missed a renewal that the reads show', { secondRead: read(150, 'other') }, 150],
    ['a renewal came between the reads', { renewedAtMs: at(140) }, 150],
    ['the hub was cut off between the reads', { watchingSinceMs: at(140) }, 150],
    ['the reads are old', {}, 900],
  ])('has not stopped if %s', (_, seen, seconds) => {
    expect(judge('True', { ...bothReads, ...seen }, seconds).verdict).not.toBe('stopped');
  });

  it('is not read again once it is Unknown', () => {
    expect(judge('Unknown', renewed, 900).readAtMs).toBe(Infinity);
  });
});

it.each([
  ['a renewal since it went Unknown', 'Unknown', { renewedAtMs: at(5) }, 'renewed'],
  [
    'a renewal before it went Unknown',
    'Unknown',
    { renewedAtMs: at(5), availabilitySinceMs: at(6) },
    undefined,
  ],
  ['a Lease found at the start, on an Unknown cluster', 'Unknown', {}, undefined],
  ['a Lease found at the start, on a cluster never judged', undefined, {}, 'renewed'],
  ['no Lease', undefined, { hasLease: false }, undefined],
])('judges %s', (_, status, seen, verdict) => {
  expect(judge(status, seen, 10).verdict).toBe(verdict);
});
