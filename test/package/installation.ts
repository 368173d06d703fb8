import { existsSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { condaBinFolder, findConda, installFromConda } from '#sandbox/tools/conda';
import { cacheFolder } from '#sandbox/tools/resolve';
import { run, type Run } from '../support/cli.js';

/** The package as a user has it, in a folder that has no way back to the checkout. */
export interface Installation {
  /** A path inside the package. */
  file: (path: string) => string;
  /** Runs the installed `tranche` through its shebang, which finds Node in `nodeFolder`. */
  tranche: (args: string[], options?: { nodeFolder?: string; env?: NodeJS.ProcessEnv }) => Run;
}

export async function succeed(program: string, args: string[], cwd?: string): Promise<void> {
  // Vitest's NODE_ENV would make a development build.
  const { code, stdout, stderr } = await run(program, args, { cwd, env: { NODE_ENV: undefined } });
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stdout}${stderr}`);
}

export async function install(source: string, folder: string): Promise<Installation> {
  writeFileSync(join(folder, 'package.json'), '{"private": true}');
  await succeed('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', source], folder);
  return {
    file: (path) => join(folder, 'node_modules/tranche', path),
    tranche: (args, { nodeFolder = dirname(process.execPath), env } = {}) =>
      run(join(folder, 'node_modules/.bin/tranche'), args, {
        cwd: folder,
        env: { PATH: `${nodeFolder}${delimiter}${process.env.PATH}`, NO_COLOR: '1', ...env },
      }),
  };
}

/** The folder that holds this major version of Node: the running one's, or conda-forge's in the cache. */
export async function nodeFolder(major: number): Promise<string> {
  if (process.version.startsWith(`v${major}.`)) return dirname(process.execPath);
  const { env } = process;
  const cache = cacheFolder(env);
  const folder = condaBinFolder(cache, `nodejs=${major}`);
  if (existsSync(join(folder, 'node'))) return folder;
  const conda = findConda(env);
  if (!conda) throw new Error(`install micromamba, which fetches Node ${major} from conda-forge`);
  await installFromConda(conda, `nodejs=${major}`, { cache, env });
  return folder;
}
