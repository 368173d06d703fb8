import { hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { extname, join, resolve } from 'node:path';
import { compareNames } from '#api';
import { unbuiltProblem } from './kustomize.js';
import { MANIFEST_LIMITS } from './limits.js';
import type { Manifest } from './objects.js';
import { parseManifests, tooLarge, type ParseOptions } from './parse.js';
import { ManifestError, type Problem } from './problems.js';

const STDIN = '-';
const EXTENSIONS = ['.json', '.yaml', '.yml'];
const REASONS: Record<string, string> = {
  ENOENT: 'no such file or folder',
  ENOTDIR: 'no such file or folder',
  EACCES: 'permission denied',
};

export interface ReadOptions extends ParseOptions {
  /** Also read the folders within folders, like `kubectl -R`. */
  recursive?: boolean;
  /** What the path `-` reads. Default: standard input. */
  stdin?: AsyncIterable<Uint8Array>;
  /** Is told of each file with no objects, which is what a failed export leaves. */
  warn?: (message: string) => void;
  /** Refuse a kustomization or a generator's config. By default it gets a warning. */
  refuseUnbuilt?: boolean;
  /** Share one between calls to parse a content once, under any name. Its objects are then shared too. */
  parsed?: Map<string, Manifest[]>;
}

/**
 * The objects in files, folders and `-`, in the order in which `kubectl apply -f` would send them.
 * A file that is named twice is read once. Throws a `ManifestError` with the mistakes of all files.
 */
export async function readManifests(
  paths: readonly string[],
  options: ReadOptions = {},
): Promise<Manifest[]> {
  const problems: Problem[][] = [];
  const noting = <T>(file: string, work: Promise<T[]>): Promise<T[]> =>
    work.catch((error: unknown) => {
      problems.push(problemsOf(error, file));
      return [];
    });

  const manifestsByFile = new Map<string, Manifest[]>();
  for (const path of paths) {
    for (const file of await noting(path, filesAt(path, options))) {
      const key = file === STDIN ? file : resolve(file);
      if (!manifestsByFile.has(key)) manifestsByFile.set(key, await noting(file, readFile(file, options)));
    }
  }
  if (problems.length > 0) throw new ManifestError(problems.flat());
  return [...manifestsByFile.values()].flat();
}

async function filesAt(path: string, { recursive = false }: ReadOptions): Promise<string[]> {
  if (path === STDIN || !(await stat(path)).isDirectory()) return [path];
  const files = await filesIn(path, recursive);
  if (files.length > 0) return files;
  const hint = recursive ? '' : '; add --recursive to read the folders in it';
  throw new ManifestError([{ file: path, message: `holds no .yaml, .yml or .json file${hint}` }]);
}

/** Like kubectl, it follows no link to a folder, so it cannot loop. */
async function filesIn(folder: string, recursive: boolean): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const files: string[][] = [];
  for (const entry of entries.sort((a, b) => compareNames(a.name, b.name))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(recursive ? await filesIn(path, true) : []);
    else if (EXTENSIONS.includes(extname(entry.name))) files.push([path]);
  }
  return files.flat();
}

/** Streams, because a pipe or a device has no size to check beforehand. */
async function readFile(path: string, options: ReadOptions): Promise<Manifest[]> {
  const name = path === STDIN ? 'stdin' : path;
  const source: AsyncIterable<Uint8Array> =
    path === STDIN ? (options.stdin ?? process.stdin) : createReadStream(path, { highWaterMark: 2 ** 20 });
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > MANIFEST_LIMITS.fileBytes) throw tooLarge(name);
    chunks.push(chunk);
  }
  const manifests = parseFile(Buffer.concat(chunks), name, options);
  if (manifests.length === 0) options.warn?.(`${name}: there are no objects here`);
  return manifests;
}

function parseFile(content: Uint8Array, file: string, options: ReadOptions): Manifest[] {
  let manifests: Manifest[];
  try {
    manifests = parseOnce(content, file, options);
  } catch (error) {
    const unbuilt = unbuiltProblem(file, []);
    throw unbuilt ? new ManifestError([unbuilt]) : error;
  }
  const unbuilt = unbuiltProblem(file, manifests);
  if (unbuilt && options.refuseUnbuilt) throw new ManifestError([unbuilt]);
  if (unbuilt) options.warn?.(`${file}: ${unbuilt.message}`);
  return manifests;
}

function parseOnce(content: Uint8Array, file: string, options: ReadOptions): Manifest[] {
  const { parsed } = options;
  if (!parsed) return parseManifests(content, file, options);
  const key = hash('sha256', content);
  const known = parsed.get(key)?.map((manifest) => ({ ...manifest, file }));
  const manifests = known ?? parseManifests(content, file, options);
  parsed.set(key, manifests);
  return manifests;
}

function problemsOf(error: unknown, file: string): Problem[] {
  if (error instanceof ManifestError) return error.problems;
  const { syscall, code = '', message } = error as NodeJS.ErrnoException;
  if (!syscall) throw error;
  if (/^https?:\/\//.test(file)) return [{ file, message: 'is a URL; download it, or pipe it to -f -' }];
  return [{ file, message: REASONS[code] ?? message }];
}
