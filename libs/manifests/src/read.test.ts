import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, it, onTestFinished } from 'vitest';
import { readManifests } from './index.js';

const secret = (name) => JSON.stringify({ apiVersion: 'v1', kind: 'Secret', metadata: { name } });
const namesIn = async (paths, options?) =>
  (await readManifests(paths, options)).map(({ object }) => object.metadata.name);

function folderWith(files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), 'manifests-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

const TREE = { 'd.yml': secret('d'), 'a.json': secret('a'), 'b/c.yaml': secret('c'), 'e.txt': secret('e') };

it("reads a folder's manifests in name order", async () => {
  expect(await namesIn([folderWith(TREE)])).toEqual(['a', 'd']);
});

it('descends when asked, but not through a link', async () => {
  const folder = folderWith(TREE);
  symlinkSync(folder, join(folder, 'loop'));
  expect(await namesIn([folder], { recursive: true })).toEqual(['a', 'c', 'd']);
});

it('reads a named file whatever its extension, and no file twice', async () => {
  const folder = folderWith(TREE);
  expect(await namesIn([join(folder, 'e.txt'), folder, join(folder, 'a.json')])).toEqual(['e', 'a', 'd']);
});

it('reads standard input', async () => {
  const stdin = Readable.from([Buffer.from(secret('piped'))]);
  expect(await readManifests(['-'], { stdin })).toMatchObject([{ file: 'stdin', line: 1 }]);
});

it('stops reading input that never ends', async () => {
  async function* endless() {
    for (;;) yield Buffer.alloc(2 ** 20);
  }
  await expect(readManifests(['-'], { stdin: endless() })).rejects.toThrow('stdin: is larger than 64 MiB');
});

it('reports the mistakes of all paths together', async () => {
  const folder = folderWith({ 'bad.yaml': 'kind: Secret', 'outer/inner/a.yaml': secret('a') });
  await expect(
    readManifests(['gone.yaml', 'bad.yaml', 'outer'].map((path) => join(folder, path))),
  ).rejects.toThrow(
    [
      `${folder}/gone.yaml: no such file or folder`,
      `${folder}/bad.yaml:1: apiVersion: is required, as text`,
      `${folder}/outer: holds no .yaml, .yml or .json file; add --recursive to read the folders in it`,
    ].join('\n'),
  );
});

it('warns of an empty file among full ones', async () => {
  const folder = folderWith({ 'a.json': secret('a'), 'b.yaml': '' });
  const warnings = [];
  await readManifests([folder], { warn: (message) => warnings.push(message) });
  expect(warnings).toEqual([`${join(folder, 'b.yaml')}: there are no objects here`]);
});
