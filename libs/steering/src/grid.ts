// This file imports only the vocabulary, so a browser can load it.
import type { CellRun, Grid, GridWave, RolloutCluster } from './rest.js';
import { CELL_COMPLIANCE, CELL_STATES } from './vocabulary.js';

/** A run costs about 50 bytes and a cell 2, so up to this many unchanged cells are cheaper to resend. */
const MAX_GAP = 25;

/** `clusters` come in wave order. */
export function gridOf(clusters: readonly RolloutCluster[]): Grid {
  const waves: GridWave[] = [];
  for (const cluster of clusters) {
    let wave = waves.at(-1);
    if (wave?.name !== cluster.wave) {
      wave = { name: cluster.wave, clusters: [], states: '', compliance: '' };
      waves.push(wave);
    }
    wave.clusters.push(cluster.name);
    wave.states += stateOf(cluster);
    wave.compliance += CELL_COMPLIANCE[cluster.compliant ?? 'Unknown'];
  }
  return { waves };
}

function stateOf({ rolloutStatus, passed }: RolloutCluster): string {
  if (rolloutStatus !== 'Succeeded') return CELL_STATES[rolloutStatus];
  return passed ? CELL_STATES.Passed : CELL_STATES.Soaking;
}

/** The runs that turn one grid into the other, or undefined if their waves or clusters differ. */
export function changedCells(before: Grid, after: Grid): CellRun[] | undefined {
  if (before.waves.length !== after.waves.length) return undefined;
  const runs: CellRun[] = [];
  for (const [index, wave] of after.waves.entries()) {
    const old = before.waves[index];
    if (old?.name !== wave.name || old.clusters.join() !== wave.clusters.join()) return undefined;
    for (const { start, end } of changedSpans(old, wave)) {
      const [states, compliance] = [wave.states.slice(start, end), wave.compliance.slice(start, end)];
      runs.push({ wave: index, start, states, compliance });
    }
  }
  return runs;
}

function changedSpans(before: GridWave, after: GridWave): { start: number; end: number }[] {
  const spans: { start: number; end: number }[] = [];
  for (let at = 0; at < after.states.length; at++) {
    if (before.states[at] === after.states[at] && before.compliance[at] === after.compliance[at]) continue;
    const last = spans.at(-1);
    if (last && at - last.end <= MAX_GAP) last.end = at + 1;
    else spans.push({ start: at, end: at + 1 });
  }
  return spans;
}

/** Waves that no run touches keep their identity, so a view can skip them. */
export function applyCells(grid: Grid, runs: readonly CellRun[]): Grid {
  const waves = [...grid.waves];
  for (const { wave: index, start, states, compliance } of runs) {
    const wave = waves[index];
    if (wave === undefined) continue;
    const spliced = (old: string, letters: string): string =>
      old.slice(0, start) + letters + old.slice(start + letters.length);
    waves[index] = {
      ...wave,
      states: spliced(wave.states, states),
      compliance: spliced(wave.compliance, compliance),
    };
  }
  return { waves };
}
