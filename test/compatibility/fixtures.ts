import { readdirSync, readFileSync } from 'node:fs';

export const FIXTURES = new URL('fixtures/', import.meta.url);

/** One file of each release, as `[version, content]`. */
export function released(file: string) {
  return readdirSync(FIXTURES).map((version) => [
    version,
    JSON.parse(readFileSync(new URL(`${version}/${file}`, FIXTURES), 'utf8')),
  ]);
}
