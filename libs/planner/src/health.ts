import type { Health, RolloutRecord } from '#api';
import type { ClusterProgress } from './cluster-progress.js';
import type { FleetProgress } from './fleet-progress.js';
import { waveTitle } from './messages.js';
import type { FleetCluster } from './snapshot.js';
import { noted } from './timeline.js';
import { listOf } from './words.js';

const WORST_FIRST: readonly Health[] = ['Degraded', 'Progressing', 'Healthy'];

/** The worst that its replicas report. Undefined where none judges health. */
export function healthOf({ slots }: FleetCluster): Health | undefined {
  if (slots.length === 1) return slots[0]?.replica?.health;
  return WORST_FIRST.find((state) => slots.some(({ replica }) => replica?.health === state));
}

/** The record with the fleet's health. A wave in which the change is first found Degraded goes on the timeline. */
export function recordHealth(record: RolloutRecord, fleet: FleetProgress, nowMs: number): RolloutRecord {
  const counts = { Healthy: 0, Progressing: 0, Degraded: 0 };
  const first: Partial<Record<Health, FleetCluster>> = {};
  let told = record;
  for (const wave of fleet.waves) {
    const broken: ClusterProgress[] = [];
    for (const progress of wave.clusters) {
      const health = healthOf(progress.cluster);
      if (!health) continue;
      counts[health]++;
      first[health] ??= progress.cluster;
      if (health === 'Degraded' && progress.released && !progress.finished) broken.push(progress);
    }
    if (!broken[0] || record.rollback || hasTold(record, wave.name)) continue;
    const names = listOf(broken.map(({ cluster }) => cluster.name));
    const message = `${waveTitle(wave, fleet)} is Degraded on ${names}. ${causeOn(broken[0].cluster)}`;
    told = noted(told, nowMs, { type: 'Degraded', message, wave: wave.name });
  }
  const { Healthy: healthy, Progressing: progressing, Degraded: degraded } = counts;
  const worst = first.Degraded ?? first.Progressing;
  const health = { healthy, progressing, degraded, message: worst && causeOn(worst) };
  return { ...told, health: healthy + progressing + degraded > 0 ? health : undefined };
}

function causeOn(cluster: FleetCluster): string {
  const health = healthOf(cluster);
  const slot = cluster.slots.find(({ replica }) => replica?.health === health);
  return `${cluster.name}: ${slot?.replica?.healthMessage ?? health} (policy ${slot?.policy})`;
}

/** Once for each wave and attempt, or a workload that crashes in a loop would fill the timeline. */
function hasTold({ timeline }: RolloutRecord, wave: string): boolean {
  const latest = timeline?.findLast(
    (event) =>
      ['Started', 'Reopened', 'Retried'].includes(event.type) ||
      (event.type === 'Degraded' && event.wave === wave),
  );
  return latest?.type === 'Degraded';
}
