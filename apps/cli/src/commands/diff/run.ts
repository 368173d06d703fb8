import { KINDS, type ManagedCluster, type PolicyRollout } from '#api';
import { plural } from '#planner/words';
import { asOfRollout, groupPreviews, previewsIn, wavesNamed, type Preview } from '#steering';
import { hubObjectsFrom, isReachable, type Rollout } from '#targeting';
import { connected } from '../../connection.js';
import { CliError } from '../../errors.js';
import { readPlacingObjects, readRules } from '../../live-objects.js';
import { formatName, parseName } from '../../names.js';
import { print, warn } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { recordedRollout } from '../../steering/recorded-rollout.js';
import { clusterRows, noRollout, readRollout } from '../../steering/rollouts.js';
import { describeDiff } from './text.js';

export interface DiffOptions extends SteeringOptions {
  wave?: string;
  cluster?: string;
}

export function run(name: string, options: DiffOptions): Promise<void> {
  const subject = parseName(name);
  const { wave, cluster } = options;
  return connected(options, async (connection) => {
    const { client, namespace } = connection;
    const record = await readRollout(connection, subject);
    const [placing, strategies = []] = await Promise.all([
      readPlacingObjects(client, namespace),
      readRules(client, KINDS.FleetStrategy),
    ]);
    const objects = hubObjectsFrom([...placing, ...strategies]);
    const { rollout, wavesKnown } = recordedRollout(objects, record);
    if (rollout === undefined) throw noRollout(connection, subject);
    if (record.status?.reason === 'GovernedBySet') {
      throw new CliError(`${formatName(subject)}: ${record.status.message}. Ask for the set's diff.`);
    }
    if (wave !== undefined && !wavesKnown) {
      throw new CliError(
        `Cannot read FleetStrategy ${record.status?.fleetStrategy?.name}, which cuts the waves. Leave out --wave, or ask for the right to list fleetstrategies.`,
      );
    }
    const policies = rollout.members.map(({ root }) => `${namespace}/${root.metadata.name}`);
    const held = await previewsIn(connection.replicas.readAll({ cluster, policies }));
    const clusters = clustersOf(rollout, record, held, wave).filter(
      (member) => member === (cluster ?? member),
    );
    if (cluster !== undefined && clusters.length === 0) {
      throw new CliError(`Cluster ${cluster} is not in ${wave === undefined ? 'this rollout' : wave}.`);
    }
    const waiting = waitingClusters(rollout, record, held);
    const { round, holding: mode } = record.status?.bookkeeping ?? {};
    const grouped = groupPreviews(
      clusters
        .filter((member) => waiting.has(member))
        .map((member) => ({ name: member, offline: isOffline(objects.cluster(member)) })),
      held.map((preview) => asOfRollout(preview, { round, mode })),
    );
    warnOfEarlierReplicas(record, held);
    const diff = { rolloutUID: record.status?.rolloutUID ?? '', wave, ...grouped };
    await print(options, diff, () => describeDiff(diff));
  });
}

/** A leaver and an offline cluster are in no placement's decisions, so their replicas say where they belong. */
function clustersOf(
  rollout: Rollout,
  { status }: PolicyRollout,
  previews: Preview[],
  wave?: string,
): string[] {
  const waves = [...rollout.waves, ...(status?.waves ?? [])];
  const wanted = wave === undefined ? undefined : new Set(wavesNamed(waves, wave).map(({ name }) => name));
  const homes = new Map([
    ...previews.map(({ cluster, wave: name = '' }) => [cluster, name] as const),
    ...rollout.waves.flatMap(({ name, clusters }) => clusters.map((cluster) => [cluster, name] as const)),
  ]);
  return [...homes].flatMap(([cluster, name]) => ((wanted?.has(name) ?? true) ? cluster : []));
}

function isOffline(cluster: ManagedCluster | undefined): boolean {
  return cluster !== undefined && !isReachable(cluster);
}

/** Only the hub knows whether such a replica is unchanged by this rollout, or has yet to be written. */
function warnOfEarlierReplicas({ status }: PolicyRollout, previews: Preview[]): void {
  const startedMs = Date.parse(status?.startedAt ?? '');
  const earlier = previews.filter(({ stamp = '' }) => Date.parse(stamp) < startedMs);
  if (earlier.length === 0) return;
  const replicas = plural(earlier.length, 'waiting replica');
  warn(
    `this rollout has not rewritten ${replicas}. If it has only just started, their diffs are of the one before`,
  );
}

/** Under KeepPrevious a replica does not show that it waits, so the hub's account is asked too. */
function waitingClusters(rollout: Rollout, { status }: PolicyRollout, previews: Preview[]): Set<string> {
  const unopened = status?.waves
    .filter(({ summary }) => summary.toApply === summary.clusters)
    .map(({ name }) => name);
  return new Set([
    ...previews.filter(({ state }) => state !== 'Kept').map(({ cluster }) => cluster),
    ...rollout.waves.filter(({ name }) => unopened?.includes(name)).flatMap(({ clusters }) => clusters),
    ...clusterRows(rollout.owner)
      .filter(
        (row) => row.rolloutStatus === 'ToApply' || (row.rolloutStatus === 'Skip' && !status?.finishedAt),
      )
      .map((row) => row.clustername),
  ]);
}
