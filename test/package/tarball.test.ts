import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Sandbox } from '#sandbox';
import { fromTarball, type Installation } from './installation.js';
import { itWorks } from './works.js';

const sandbox = new Sandbox();
afterAll(() => sandbox.stop());

let installed: Installation;
beforeAll(async () => void (installed = await fromTarball(sandbox)));

itWorks(() => installed, Number.parseInt(process.versions.node));

it('runs the demo, where a good change passes every wave and a broken image halts', async () => {
  const TMPDIR = sandbox.newDirectory('tmp');
  const { code, stdout, stderr } = await installed.tranche(['demo'], { env: { TMPDIR } });

  expect({ code, stderr }, stdout).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain('BullMQ on Redis');
  expect(stdout).toMatch(/canary +✔ Passed[^]*stage +✔ Passed[^]*prod +✔ Passed[^]*canary +✘ Failed/);
  expect(stdout).toMatch(/canary +nginx:broken, 0 of 3 ready, \w*ImagePull\w* +\d+ → \d+ +changed/);
  expect(stdout).toMatch(/prod +nginx:1.28, 3 of 3 ready +(\d+) → \1 +untouched/);
  expect(stdout).toContain("canary runs nginx:1.28, 3 of 3 ready. The Deployment's spec is as it was.");
  expect(readdirSync(TMPDIR)).toEqual([]);
});
