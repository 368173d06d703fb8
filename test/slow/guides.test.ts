import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { addSimulatedClusters, SimulatedAgents } from '#sandbox';
import { follow } from '../support/guide.js';
import { REPOSITORY, run, useHub } from '../support/index.js';
import { commandFolder } from '../support/shells.js';

const DOCS = join(REPOSITORY, 'docs');
const read = (page) => readFileSync(join(DOCS, page), 'utf8');
const world = useHub();
let folder, env;

// The sandbox's fleet, but that stage is a stand-in: no guide looks inside it.
beforeAll(async () => {
  const clusters = (...names) => names.map((name) => ({ name, labels: { environment: name } }));
  const agents = new SimulatedAgents(world.client);
  world.sandbox.defer(() => agents.stop());
  await addSimulatedClusters(world.client, clusters('stage'), { agents });
  await addSimulatedClusters(world.client, clusters('canary', 'prod'));
  const [CANARY, PROD] = await Promise.all(
    ['canary', 'prod'].map(async (name) => {
      const on = await world.managed(name, { workloads: true });
      await world.startAgent(name, { on });
      return on.kubeconfig();
    }),
  );

  const commands = await commandFolder();
  folder = commands.folder;
  env = {
    PATH: commands.PATH,
    HOME: folder,
    NO_COLOR: '1',
    KUBECONFIG: world.api.kubeconfig(),
    CANARY,
    PROD,
  };
});
afterAll(() => rmSync(folder, { recursive: true }));

function cloneFor(page) {
  const cwd = join(folder, page, 'clone');
  mkdirSync(cwd, { recursive: true });
  symlinkSync(join(REPOSITORY, 'examples'), join(cwd, 'examples'));
  return cwd;
}

/** The repository that the guide to pull requests describes, on its branch. */
async function pullRequest(cwd) {
  const policies = join(cwd, 'policies');
  const settings = readFileSync(join(cwd, 'examples/guides/settings.yaml'), 'utf8');
  cpSync(join(cwd, 'examples/fleet.yaml'), join(policies, 'fleet.yaml'));
  writeFileSync(join(policies, 'settings.yaml'), settings);
  const commit = 'git -c user.name=test -c user.email=test@example.com commit -m base';
  const script = `git init && git add policies && ${commit} && git update-ref refs/remotes/origin/main HEAD`;
  expect(await run('sh', ['-c', script], { cwd, env })).toMatchObject({ code: 0 });
  writeFileSync(join(policies, 'settings.yaml'), settings.replace('blue', 'green'));
  writeFileSync(
    join(policies, 'motd.yaml'),
    settings.replaceAll('settings', 'motd').replace(': canary', ': canry'),
  );
}

it('follows the part of getting-started.md that runs in the sandbox', async () => {
  await follow(read('getting-started.md').replace(/```sh\n[^]*?```/g, ''), { cwd: cloneFor('start'), env });
});

it.each(readdirSync(join(DOCS, 'guides')).filter((page) => page !== 'README.md'))(
  'follows %s',
  async (page) => {
    const cwd = cloneFor(page);
    if (page === 'pull-request.md') await pullRequest(cwd);
    await follow(read('guides/README.md'), { cwd, env });
    await follow(read(`guides/${page}`), { cwd, env });
  },
);
