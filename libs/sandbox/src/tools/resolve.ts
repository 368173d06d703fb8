import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { TOOLS, type ToolName } from './catalog.js';
import { condaBinFolder, findConda, installFromConda } from './conda.js';
import { envtestFolder, installEnvtest } from './envtest.js';
import { findExecutable, pathFolders } from './executables.js';
import { installFromRelease, releaseFolder } from './kubernetes-release.js';

const CONTROLLER_MANAGER: ToolName = 'kube-controller-manager';

export interface ResolveOptions {
  env?: NodeJS.ProcessEnv;
  /** Told of each download before it begins. */
  onDownload?: (message: string) => void;
}

/** Programs could be neither found nor fetched. The message says what to install. */
export class MissingToolsError extends Error {}

/**
 * Absolute paths of programs: from `KUBEBUILDER_ASSETS`, `PATH` or the cache; else installed into the
 * cache from conda-forge; else from the Kubernetes project's own releases.
 */
export async function resolveTools<Name extends ToolName>(
  names: Name[],
  { env = process.env, onDownload }: ResolveOptions = {},
): Promise<Record<Name, string>> {
  const cache = cacheFolder(env);
  const missing = (): Name[] => names.filter((name) => !locate(name, env));
  const failures: string[] = [];

  const conda = findConda(env);
  if (conda) {
    for (const name of missing()) {
      // One package can hold several programs.
      if (locate(name, env)) continue;
      const { condaPackage } = TOOLS[name];
      onDownload?.(`Installing ${condaPackage} from conda-forge into ${cache}`);
      await installFromConda(conda, condaPackage, { cache, env }).catch((error: Error) =>
        failures.push(`${basename(conda)} could not install ${condaPackage}: ${error.message}`),
      );
    }
  }
  if (missing().some((name) => TOOLS[name].inEnvtest)) {
    onDownload?.(`Downloading the Kubernetes envtest release into ${cache}`);
    await installEnvtest(cache, env).catch((error: Error) =>
      failures.push(`the envtest download failed: ${error.message}`),
    );
  }
  // The envtest archive lacks it, and Kubernetes publishes its servers for Linux only.
  if (process.platform === 'linux' && missing().some((name) => name === CONTROLLER_MANAGER)) {
    onDownload?.(`Downloading the Kubernetes release of ${CONTROLLER_MANAGER} into ${cache}`);
    await installFromRelease(CONTROLLER_MANAGER, { cache, env }).catch((error: Error) =>
      failures.push(`the download of ${CONTROLLER_MANAGER} failed: ${error.message}`),
    );
  }
  if (missing().length > 0) throw new MissingToolsError(advice(missing(), failures, conda !== undefined));
  return Object.fromEntries(names.map((name) => [name, locate(name, env)])) as Record<Name, string>;
}

export async function resolveTool(name: ToolName, options?: ResolveOptions): Promise<string> {
  return (await resolveTools([name], options))[name];
}

export function cacheFolder(env: NodeJS.ProcessEnv): string {
  return resolve(env.TRANCHE_CACHE_DIR || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tranche'));
}

function locate(name: ToolName, env: NodeJS.ProcessEnv): string | undefined {
  const { executables, condaPackage } = TOOLS[name];
  const cache = cacheFolder(env);
  return findExecutable(executables, [
    ...(env.KUBEBUILDER_ASSETS ? [env.KUBEBUILDER_ASSETS] : []),
    ...pathFolders(env),
    condaBinFolder(cache, condaPackage),
    envtestFolder(cache),
    releaseFolder(cache),
  ]);
}

function advice(missing: ToolName[], failures: string[], hasConda: boolean): string {
  const programs = missing.map((name) => TOOLS[name].executables.join(' or ')).join(' and ');
  const them = missing.length > 1 ? 'them' : 'it';
  const remedy = hasConda ? '' : `, or install micromamba, which lets Tranche fetch ${them} from conda-forge`;
  const reasons = failures.length > 0 ? ` (${failures.join('; ')})` : '';
  return `cannot find ${programs}: put ${them} on PATH or in the folder that KUBEBUILDER_ASSETS names${remedy}${reasons}`;
}
