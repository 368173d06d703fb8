import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { groupOf } from '#api';
import { MANIFEST_LIMITS } from './limits.js';
import type { Manifest } from './objects.js';
import { parseManifests, tooLarge } from './parse.js';
import { ManifestError, type Problem } from './problems.js';

const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];
const PLUGINS_FLAG = '--enable-alpha-plugins';

export interface KustomizeOptions {
  /** Plug-ins are programs that the folder chooses, so they run only on request. */
  plugins?: boolean;
  warn?: (message: string) => void;
}

export function holdsKustomization(folder: string): boolean {
  return FILE_NAMES.some((name) => existsSync(join(folder, name)));
}

/** The objects that the `kustomize` on the PATH builds from a local folder. */
export async function buildKustomization(
  folder: string,
  options: KustomizeOptions = {},
): Promise<Manifest[]> {
  const refusal = (message: string): Error => new ManifestError([{ file: folder, message }]);
  if (!holdsKustomization(folder)) throw refusal('is not a folder with a kustomization.yaml; give -k one');
  const output = `kustomize build ${folder}`;
  // An absolute path is taken for neither a flag nor a repository's address.
  const args = ['build', ...(options.plugins ? [PLUGINS_FLAG] : []), resolve(folder)];
  const built = await new Promise<string>((succeed, fail) => {
    execFile('kustomize', args, { maxBuffer: MANIFEST_LIMITS.fileBytes }, (error, stdout, stderr) => {
      const said = stderr.trim().replace(/\s*\n\s*/g, ' ');
      if (error?.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') return fail(tooLarge(output));
      if (error?.code === 'ENOENT')
        return fail(refusal('needs kustomize; install it and put it on the PATH'));
      const hint = said.includes('plugins disabled') ? `. Add ${PLUGINS_FLAG} if you trust this folder` : '';
      if (error) return fail(refusal(`kustomize failed: ${said || error.message}${hint}`));
      if (said) options.warn?.(`${output}: ${said}`);
      succeed(stdout);
    }).stdin?.end();
  });
  return parseManifests(built, output);
}

/** Set if the file is for kustomize to read. A kustomization need not state its kind, so its name counts too. */
export function unbuiltProblem(file: string, manifests: readonly Manifest[]): Problem | undefined {
  const types = manifests.map(({ object }) => `${groupOf(object.apiVersion)}/${object.kind}`);
  const generates = types.includes('policy.open-cluster-management.io/PolicyGenerator');
  const kustomizes =
    FILE_NAMES.includes(basename(file)) || types.some((type) => type.startsWith('kustomize.config.k8s.io/'));
  if (!generates && !kustomizes) return undefined;
  const words = `${shellWord(dirname(file))}${generates ? ` ${PLUGINS_FLAG}` : ''}`;
  const message =
    `is ${generates ? "a PolicyGenerator's config" : 'a kustomization'}, which -f does not build; ` +
    `run "tranche plan -k ${words}", or pipe "kustomize build ${words}" to -f -`;
  return { file, message };
}

function shellWord(path: string): string {
  return /^[\w./][\w./-]*$/.test(path) ? path : `'${resolve(path).replaceAll("'", "'\\''")}'`;
}
