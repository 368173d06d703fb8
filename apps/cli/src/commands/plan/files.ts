import { isKind, KINDS, type KubeObject } from '#api';
import { buildKustomization, holdsKustomization, readManifests, type Manifest } from '#manifests';
import { CliError } from '../../errors.js';
import { identityOf, objectsIn } from '../../file-objects.js';
import { warn } from '../../output.js';
import type { PlanOptions } from './options.js';

/** The objects in the files, and with `--base` those before the change. */
export interface Files {
  head: KubeObject[];
  base?: KubeObject[];
}

/** @param namespace For objects that name none. */
export async function readFiles(options: PlanOptions, namespace: string | undefined): Promise<Files> {
  const { filename = [], kustomize = [], base, recursive, strict } = options;
  if (filename.includes('-') && base?.includes('-'))
    throw new CliError('-f and --base cannot both read standard input; save one to a file');

  // Most files are the same on both sides.
  const parsed = new Map<string, Manifest[]>();
  async function read(folders: string[], paths: string[]): Promise<KubeObject[]> {
    const built: Manifest[][] = [];
    for (const folder of folders)
      built.push(await buildKustomization(folder, { plugins: options.enableAlphaPlugins, warn }));
    const written = await readManifests(paths, { recursive, warn, refuseUnbuilt: strict, parsed });
    return objectsIn([...built.flat(), ...written], namespace);
  }
  const head = await read(kustomize, filename);
  if (!base) return { head };
  const folders = kustomize.length > 0 ? base.filter(holdsKustomization) : [];
  const paths = base.filter((path) => !folders.includes(path));
  return { head, base: overSameClusters(await read(folders, paths), head) };
}

/** A list of clusters is seldom part of a repository, so a base that has none takes the other side's. */
function overSameClusters(base: KubeObject[], head: readonly KubeObject[]): KubeObject[] {
  if (base.some((object) => isKind(object, KINDS.ManagedCluster))) return base;
  const clusters = head.filter((object) => isKind(object, KINDS.ManagedCluster));
  if (clusters.length === 0) return base;
  const own = new Set(base.map(identityOf));
  const sets = head.filter(
    (object) => isKind(object, KINDS.ManagedClusterSet) && !own.has(identityOf(object)),
  );
  return [...clusters, ...sets, ...base];
}
