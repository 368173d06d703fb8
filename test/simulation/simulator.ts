import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import type { Tally } from './tally.js';

const ROOT = join(import.meta.dirname, '../..');

/** Puts `text` in the place of `was`, which must occur once in the file. */
export type Patch = [file: string, was: string, text: string];

/**
 * Processes that play histories. They run a temporary bundle of the sources as they are now, which is faster than
 * the sources and outlasts an edit of them. Patches change that copy alone.
 */
export class Simulator {
  private constructor(
    private readonly folder: string,
    private readonly workers: ChildProcess[],
  ) {}

  static async start({ jobs = 1, patches = [] as Patch[] } = {}): Promise<Simulator> {
    const patched = patchedSources(patches);
    const folder = mkdtempSync(join(tmpdir(), 'tranche-simulation-'));
    const script = join(folder, 'simulation.cjs');
    await bundle(script, patched);
    // Histories make short-lived garbage, which a large young generation collects for almost nothing.
    const execArgv = ['--max-semi-space-size=64', '--single-threaded-gc'];
    return new Simulator(
      folder,
      Array.from({ length: jobs }, () => fork(script, { execArgv })),
    );
  }

  /** Plays each batch on the next free worker, until there are no more or `take` says to stop. */
  async play(
    batches: Iterator<[firstSeed: number, histories: number]>,
    take: (tally: Tally, firstSeed: number) => 'stop' | void,
  ) {
    let isOver = false;
    await Promise.all(
      this.workers.map(async (worker) => {
        for (let next; !isOver && !(next = batches.next()).done;)
          isOver = take(await ask(worker, 'playBatch', ...next.value), next.value[0]) === 'stop' || isOver;
      }),
    );
  }

  /** Of a history that has all these deeds and settings. */
  nextSeedWith(words: string[], afterSeed: number): Promise<number> {
    return ask(this.workers[0]!, 'nextSeedWith', words, afterSeed);
  }

  async breachOf(seed: number): Promise<string | undefined> {
    const { breaches }: Tally = await ask(this.workers[0]!, 'playBatch', seed, 1);
    return breaches[0]?.breach;
  }

  /** The history in words, cut down to what its breach needs if it has one. */
  explain(seed: number): Promise<string> {
    return ask(this.workers[0]!, 'explain', seed);
  }

  stop() {
    for (const worker of this.workers) worker.kill();
    rmSync(this.folder, { recursive: true });
  }
}

export function* batchesOf(firstSeed: number, histories: number, size: number): Generator<[number, number]> {
  for (let done = 0; done < histories; done += size)
    yield [firstSeed + done, Math.min(size, histories - done)];
}

async function ask(worker: ChildProcess, ...request: unknown[]) {
  const answered = new AbortController();
  const { signal } = answered;
  worker.send(request);
  const died = once(worker, 'exit', { signal }).then(() =>
    Promise.reject(new Error(`A worker died of ${request.join(' ')}`)),
  );
  const [reply] = await Promise.race([once(worker, 'message'), died]);
  answered.abort();
  return reply;
}

export function patchedSources(patches: Patch[]): Map<string, string> {
  const patched = new Map<string, string>();
  for (const [file, was, text] of patches) {
    const path = join(ROOT, file);
    const parts = (patched.get(path) ?? readFileSync(path, 'utf8')).split(was);
    if (parts.length !== 2)
      throw new Error(`A patch no longer applies: ${file} has ${parts.length - 1} of \`${was}\``);
    patched.set(path, parts.join(text));
  }
  return patched;
}

export async function bundle(outfile: string, patched = new Map<string, string>()) {
  const { imports } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const sourceOf = (name: string) => {
    const [project, ...rest] = name.split('/');
    const built = imports[name] ?? imports[`${project}/*`].replace('*', rest.join('/'));
    return join(ROOT, built.replace(/dist\/(\w+\/\w+)\/(.*)\.js$/, '$1/src/$2.ts'));
  };
  await build({
    entryPoints: [join(import.meta.dirname, 'worker.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    // What the product loads on demand comes from the repository.
    define: { 'import.meta.url': JSON.stringify(import.meta.url) },
    logLevel: 'error',
    plugins: [
      {
        name: 'sources',
        setup(plugin) {
          plugin.onResolve({ filter: /^#/ }, ({ path, importer }) =>
            importer.includes('node_modules') ? undefined : { path: sourceOf(path) },
          );
          plugin.onLoad({ filter: /\.ts$/ }, ({ path }) =>
            patched.has(path) ? { contents: patched.get(path), loader: 'ts' } : undefined,
          );
        },
      },
    ],
  });
}
