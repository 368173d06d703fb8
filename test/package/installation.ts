import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Sandbox } from '#sandbox';
import { condaBinFolder, findConda, installFromConda } from '#sandbox/tools/conda';
import { cacheFolder } from '#sandbox/tools/resolve';
import { REPOSITORY, run, type Run } from '../support/cli.js';

/** The package as a user has it, in a folder that has no way back to the checkout. */
export interface Installation {
  /** A path inside the package. */
  file: (path: string) => string;
  /** Runs the installed `tranche` through its shebang, which finds Node in `nodeFolder`. */
  tranche: (args: string[], options?: { nodeFolder?: string; env?: NodeJS.ProcessEnv }) => Run;
}

async function succeed(program: string, args: string[], cwd?: string): Promise<void> {
  // Vitest's NODE_ENV would make a development build.
  const { code, stdout, stderr } = await run(program, args, { cwd, env: { NODE_ENV: undefined } });
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${stdout}${stderr}`);
}

async function install(source: string, folder: string): Promise<Installation> {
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

/** Of the checkout as it was last built. */
export async function fromTarball(sandbox: Sandbox): Promise<Installation> {
  const folder = sandbox.newDirectory('tarball');
  await succeed('npm', ['pack', '--ignore-scripts', '--pack-destination', folder]);
  return install(join(folder, readdirSync(folder)[0]!), folder);
}

/** Of a repository that holds the working tree as one commit. npm clones it, installs the tools and builds. */
export async function fromGit(sandbox: Sandbox): Promise<Installation> {
  const repository = sandbox.newDirectory('repository');
  const git = (...args: string[]) => succeed('git', ['--git-dir', repository, ...args]);
  await git('init', '--bare');
  await git('--work-tree', REPOSITORY, 'add', '--all');
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  await git('--work-tree', REPOSITORY, ...author, 'commit', '--no-verify', '--message', 'Test');
  return install(`git+${pathToFileURL(repository).href}`, sandbox.newDirectory('git'));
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
