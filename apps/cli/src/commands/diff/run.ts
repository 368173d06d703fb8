import type { PolicyRollout } from '#api';
import { ReplicaReader } from '#kube';
import { plural } from '#planner/words';
import { groupPreviews, previewsIn, wavesNamed, type Preview } from '#steering';
import { hubObjectsFrom, Targeting, type Rollout } from '#targeting';
import { connected } from '../../connection.js';
import { CliError } from '../../errors.js';
import { readPlacingObjects } from '../../live-objects.js';
import { formatName, parseName } from '../../names.js';
import { print, warn } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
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
    const objects = hubObjectsFrom(await readPlacingObjects(client, namespace));
    const rollout = new Targeting(objects, namespace).rollout(record.metadata.name);
    if (rollout === undefined) throw noRollout(connection, subject);
    if (record.status?.reason === 'GovernedBySet') {
      throw new CliError(`${formatName(subject)}: ${record.status.message}. Ask for the set's diff.`);
    }
    const clusters = (wave === undefined ? rollout.waves : wavesNamed(rollout.waves, wave))
      .flatMap((cut) => cut.clusters)
      .filter((member) => member === (cluster ?? member));
    if (cluster !== undefined && clusters.length === 0) {
      throw new CliError(`Cluster ${cluster} is not in ${wave === undefined ? 'this rollout' : wave}.`);
    }
    const policies = rollout.members.map(({ root }) => `${namespace}/${root.metadata.name}`);
    const previews = await previewsIn(new ReplicaReader(client).readAll({ cluster, policies }));
    const waiting = waitingClusters(rollout, record, previews);
    const grouped = groupPreviews(
      clusters.filter((member) => waiting.has(member)),
      previews,
    );
    warnOfEarlierReplicas(record, previews);
    const diff = { rolloutUID: record.status?.rolloutUID ?? '', wave, ...grouped };
    await print(options, diff, () => describeDiff(diff));
  });
}

/** Only the hub knows whether such a replica is unchanged by this rollout, or has yet to be written. */
function warnOfEarlierReplicas({ status }: PolicyRollout, previews: Preview[]): void {
  const startedMs = Date.parse(status?.startedAt ?? '');
  const earlier = previews.filter(
    ({ kind, stamp = '' }) => kind !== 'NoPreview' && Date.parse(stamp) < startedMs,
  );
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
    ...previews.filter(({ kind }) => kind !== 'NoPreview').map(({ cluster }) => cluster),
    ...rollout.waves.filter(({ name }) => unopened?.includes(name)).flatMap(({ clusters }) => clusters),
    ...clusterRows(rollout.owner)
      .filter((row) => row.rolloutStatus === 'ToApply')
      .map((row) => row.clustername),
  ]);
}
