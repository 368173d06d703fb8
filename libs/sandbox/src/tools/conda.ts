import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Sandbox } from '../sandbox.js';
import { findExecutable, pathFolders } from './executables.js';

const INSTALLERS = ['micromamba', 'mamba', 'conda'];

export function findConda(env: NodeJS.ProcessEnv): string | undefined {
  const folders = pathFolders(env);
  // `conda init` and `micromamba shell init` define a shell function, and name the program in these.
  const announced = [env.MAMBA_EXE, env.CONDA_EXE].find((path) => path && existsSync(path));
  return INSTALLERS.map((name) => findExecutable([name], folders)).find(Boolean) ?? announced;
}

export function condaBinFolder(cache: string, condaPackage: string): string {
  return join(cache, 'conda', condaPackage.replace('=', '-'));
}

/**
 * A conda environment cannot be moved, so it is made under a name of its own and published by a
 * link. An install that is interrupted, or that races another, is then never mistaken for a whole one.
 */
export async function installFromConda(
  conda: string,
  condaPackage: string,
  { cache, env }: { cache: string; env: NodeJS.ProcessEnv },
): Promise<void> {
  const link = condaBinFolder(cache, condaPackage);
  const prefix = `${link}.${randomUUID()}`;
  mkdirSync(join(cache, 'conda'), { recursive: true });
  const sandbox = new Sandbox();
  try {
    const installer = await sandbox.start({
      name: basename(conda),
      command: conda,
      args: ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', condaPackage],
      env,
    });
    if ((await installer.exited).code !== 0) throw new Error(installer.logs().trim().split('\n').at(-1));
    if (!existsSync(link)) rmSync(link, { force: true });
    symlinkSync(join(prefix, 'bin'), link);
  } catch (error) {
    rmSync(prefix, { recursive: true, force: true });
    if (!existsSync(link)) throw error;
  } finally {
    await sandbox.stop();
  }
}
