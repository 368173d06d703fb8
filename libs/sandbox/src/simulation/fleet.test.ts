import { expect, it } from 'vitest';
import { LABELS } from '#api';
import { simulatedClusters } from './fleet.js';

it.each([
  [1, [1, 0, 0]],
  [3, [1, 1, 1]],
  [10_000, [100, 900, 9000]],
])('spreads %i labelled clusters over canary, stage and prod', (count, sizes) => {
  const clusters = simulatedClusters(count).filter(({ labels }) => labels[LABELS.simulated] === 'true');
  const sizeOf = (group) => clusters.filter(({ labels }) => labels.environment === group).length;
  expect(['canary', 'stage', 'prod'].map(sizeOf)).toEqual(sizes);
});
