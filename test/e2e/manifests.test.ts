import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { readManifests } from '#manifests';
import { resolveTool, Sandbox } from '#sandbox';
import { SAVED_FILES } from '../../libs/manifests/test/saved-files.js';
import { run } from '../support/index.js';

it('reads a folder of oddly saved files exactly as kubectl does', async () => {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox.stop());
  const folder = sandbox.newDirectory('files');
  for (const [name, content] of SAVED_FILES) writeFileSync(join(folder, `${name}.yaml`), content);

  // Removing an annotation that is not there, locally, prints the objects and needs no server.
  const { stdout, stderr } = await run(
    await resolveTool('kubectl'),
    ['annotate', '--local', '-f', folder, 'absent-', '-o', 'jsonpath={@}{"\\n"}'],
    { env: { KUBECONFIG: '/dev/null' } },
  );

  expect(stderr).toBe('');
  const essence = ({ apiVersion, kind, spec }) => ({ apiVersion, kind, spec });
  const theirs = stdout
    .trim()
    .split('\n')
    .map((line) => essence(JSON.parse(line)));
  expect((await readManifests([folder])).map(({ object }) => essence(object))).toEqual(theirs);
  expect(theirs.length).toBeGreaterThan(SAVED_FILES.length);
});
