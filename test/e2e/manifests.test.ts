import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parseManifests, readManifests } from '#manifests';
import { SAVED_FILES } from '../../libs/manifests/test/saved-files.js';
import { kubectl, useWorld } from '../support/index.js';

const world = useWorld();

it('reads a folder of oddly saved files exactly as kubectl does', async () => {
  const folder = world.sandbox.newDirectory('files');
  for (const [name, content] of SAVED_FILES) writeFileSync(join(folder, `${name}.yaml`), content);

  // Removing an annotation that is not there, locally, prints the objects as kubectl read them.
  const annotate = ['annotate', '--local', '-f', folder, 'absent-'];
  const { stdout, stderr } = await kubectl(world.api, [...annotate, '-o', 'jsonpath={@}{"\\n"}']);

  expect(stderr).toBe('');
  const essence = ({ apiVersion, kind, spec }) => ({ apiVersion, kind, spec });
  const theirs = stdout
    .trim()
    .split('\n')
    .map((line) => essence(JSON.parse(line)));
  expect((await readManifests([folder])).map(({ object }) => essence(object))).toEqual(theirs);
  expect(theirs.length).toBeGreaterThan(SAVED_FILES.length);
});

it('accepts what kubectl get prints of the examples, with the same values in YAML and JSON', async () => {
  expect(
    await kubectl(world.api, [
      'apply',
      '-f',
      'examples',
      '-f',
      'examples/offline',
      '-f',
      'examples/status-gate',
    ]),
  ).toMatchObject({ code: 0, stderr: '' });
  const kinds = 'policies,placements,placementbindings,managedclusters,managedclustersetbindings';
  const objectsAs = async (format) => {
    const { stdout } = await kubectl(world.api, ['get', kinds, '-A', '--show-managed-fields', '-o', format]);
    return parseManifests(stdout, format).map(({ object }) => object);
  };

  const fromYaml = await objectsAs('yaml');
  expect(new Set(fromYaml.map(({ kind }) => kind)).size).toBe(5);
  expect(fromYaml).toEqual(await objectsAs('json'));
});
