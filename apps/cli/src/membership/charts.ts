import { fileURLToPath } from 'node:url';

/** Where a chart, or a file in it, is in the installed package. */
export function chartPath(path: string): string {
  return fileURLToPath(new URL(`deploy/charts/${path}`, import.meta.resolve('tranche/package.json')));
}
