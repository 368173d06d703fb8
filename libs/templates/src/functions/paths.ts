import { fn, type Functions } from './define.js';

function clean(path: string): string {
  const root = path.startsWith('/') ? '/' : '';
  const kept: string[] = [];
  for (const part of path.split('/')) {
    if (part === '' || part === '.') continue;
    if (part === '..' && kept.length > 0 && kept.at(-1) !== '..') kept.pop();
    else if (part !== '..' || !root) kept.push(part);
  }
  return root + kept.join('/') || '.';
}

const base = fn(['string'], (path) => path.split('/').findLast(Boolean) ?? (path ? '/' : '.'));
const dir = fn(['string'], (path) => clean(path.slice(0, path.lastIndexOf('/') + 1)));
const ext = fn(['string'], (path) =>
  path.lastIndexOf('.') > path.lastIndexOf('/') ? path.slice(path.lastIndexOf('.')) : '',
);
const isAbs = fn(['string'], (path) => path.startsWith('/'));

/** The `os` spellings behave as on Linux, wherever the template is rendered. */
export const paths: Functions = {
  base,
  dir,
  ext,
  isAbs,
  clean: fn(['string'], clean),
  osBase: base,
  osDir: dir,
  osExt: ext,
  osIsAbs: isAbs,
  osClean: fn(['string'], clean),
};
