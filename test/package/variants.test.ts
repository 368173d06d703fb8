import { globSync } from 'tinyglobby';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Sandbox } from '#sandbox';
import { fromGit, fromTarball, type Installation } from './installation.js';
import { itWorks } from './works.js';

const sandbox = new Sandbox();
afterAll(() => sandbox.stop());

const installed = {} as Record<'tarball' | 'git', Installation>;
beforeAll(async () => {
  [installed.tarball, installed.git] = await Promise.all([fromTarball(sandbox), fromGit(sandbox)]);
});

describe.each([
  ['tarball', 20],
  ['tarball', 24],
  ['git', 22],
] as const)('installed from a %s, on Node %i', (source, major) => itWorks(() => installed[source], major));

it('installs the same files from either source', () => {
  // The dashboard's assets have hashes in their names. The sandbox's test loads them.
  const ignore = ['node_modules', 'dist/apps/dashboard/assets'];
  const files = ({ file }: Installation) => globSync('**', { cwd: file(''), ignore }).sort();
  expect(files(installed.git)).toEqual(files(installed.tarball));
});
