import { spawn, type ChildProcess } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { nodeArgs, resolveTool, withoutFlagTwins } from '#sandbox';

export const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));

export interface RunOptions {
  stdin?: string | Buffer;
  env?: NodeJS.ProcessEnv;
  cwd?: string;
}

export interface CommandResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Await it for the outcome. Until then, `output` holds what it has printed so far. */
export type Run = Promise<CommandResult> & { child: ChildProcess; output: Omit<CommandResult, 'code'> };

const running = new Set<ChildProcess>();

export function run(command: string, args: string[], { stdin, env, cwd = REPOSITORY }: RunOptions = {}): Run {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...withoutFlagTwins(), ...env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  // A command may refuse its input before it has read all of it.
  child.stdin.on('error', () => undefined).end(stdin);
  running.add(child);
  const outcome = new Promise<CommandResult>((resolve, reject) => {
    child.once('error', reject).once('close', (code) => {
      running.delete(child);
      resolve({ code, ...output });
    });
  });
  return Object.assign(outcome, { child, output });
}

/** Runs the built command. */
export function tranche(args: string[], options?: RunOptions): Run {
  return run(process.execPath, [...nodeArgs(), ...args], options);
}

/** Runs the real kubectl against a sandboxed cluster, with its cache kept in the sandbox. */
export async function kubectl(
  cluster: { kubeconfig: () => string },
  args: string[],
  options?: RunOptions,
): Promise<CommandResult> {
  const kubeconfig = cluster.kubeconfig();
  const flags = ['--kubeconfig', kubeconfig, '--cache-dir', `${kubeconfig}.cache`];
  return run(await resolveTool('kubectl'), [...flags, ...args], options);
}

export function killUnfinishedRuns(): void {
  for (const child of running) child.kill('SIGKILL');
}
