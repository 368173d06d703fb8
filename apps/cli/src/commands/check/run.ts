import { nearMiss } from '#api';
import { BUILT_IN_KINDS, OfflineCluster, type ClusterReader } from '#compliance';
import { ManifestError, problemAt, readManifests, type Manifest, type Problem } from '#manifests';
import { CliError, EXIT_FAILED } from '../../errors.js';
import { print, warn } from '../../output.js';
import { readSubjects, type CheckOptions } from './subjects.js';
import { describe } from './text.js';
import { judgeAll, worstOf } from './verdicts.js';

export async function run(options: CheckOptions): Promise<void> {
  const { filename, objects = [], recursive } = options;
  if (filename.includes('-') && objects.includes('-')) {
    throw new CliError('standard input can be read only once; give -f or --objects a file');
  }
  const reading = { recursive, validate: false, warn };
  const manifests = await readManifests(filename, reading);
  const clusterObjects = await readManifests(objects, reading);
  const subjects = await readSubjects(manifests, clusterObjects, options);
  const templates = await withCluster(options, clusterObjects, (cluster) => judgeAll(subjects, cluster));

  const compliant = worstOf(templates);
  await print(options, { compliant, templates }, () => describe(compliant, templates));
  if (compliant !== 'Compliant') process.exitCode = EXIT_FAILED;
}

/** Only a flag chooses a live cluster: a check that was meant to be offline never reaches for $KUBECONFIG. */
async function withCluster<T>(
  options: CheckOptions,
  objects: Manifest[],
  work: (cluster: ClusterReader) => Promise<T>,
): Promise<T> {
  if (!options.kubeconfig && !options.context) return work(offlineCluster(objects));
  const [{ connected }, { directCluster }] = await Promise.all([
    import('../../connection.js'),
    import('#agent'),
  ]);
  return connected(options, ({ client }) => work(directCluster(client)));
}

function offlineCluster(manifests: Manifest[]): OfflineCluster {
  const problems = manifests.flatMap(objectProblems);
  if (problems.length > 0) throw new ManifestError(problems);
  const cluster = new OfflineCluster(
    manifests.map(({ object }, index) => {
      const { name, generateName } = object.metadata;
      return { ...object, metadata: { ...object.metadata, name: name || `${generateName}${index}` } };
    }),
  );
  for (const kind of new Set(cluster.unserved.map(({ apiVersion, kind }) => `${kind} (${apiVersion})`))) {
    warn(`objects of kind ${kind} are left out; add its CustomResourceDefinition to --objects`);
  }
  return cluster;
}

/** An object left out for a typo would let a `mustnothave` pass. */
function objectProblems(manifest: Manifest): Problem[] {
  const { apiVersion, kind, metadata } = manifest.object;
  const kinds = BUILT_IN_KINDS.filter((known) => known.apiVersion === apiVersion).map((known) => known.kind);
  const meant = kinds.includes(kind) ? undefined : nearMiss(kind, kinds);
  if (meant)
    return [problemAt(manifest, ['kind'], `is not a kind of ${apiVersion}; did you mean "${meant}"?`)];
  return metadata.name || metadata.generateName
    ? []
    : [problemAt(manifest, ['metadata', 'name'], 'is required')];
}
