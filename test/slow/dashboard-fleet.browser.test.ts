import { readFile } from 'node:fs/promises';
import type { Locator, Page } from 'playwright-core';
import { beforeAll, describe, expect, it } from 'vitest';
import { CLUSTER_CONDITIONS, CLUSTER_LEASE_NAME, KINDS, setCondition } from '#api';
import { MEMBERSHIP } from '#protocol/gateway';
import { fleetSchema } from '#steering/schemas';
import { accessibilityFaults } from '../support/browser.js';
import { signedInAs, useDashboard } from '../support/dashboard.js';
import {
  configMapPolicy,
  eventually,
  grant,
  object,
  perGroup,
  restAs,
  tranche,
  unique,
} from '../support/index.js';

const { world, visit, bindRole } = useDashboard(['officer', 'tenant']);

const admin = () => restAs(world, world.api.token());
const shows = (where: Locator, text: string | RegExp) => where.filter({ hasText: text }).waitFor();
const fact = (card: Locator, label: string) => card.locator(`dt:text-is("${label}") + dd`);
const row = (page: Page, cluster: string) => page.getByRole('row').filter({ hasText: cluster });
const count = (page: Page, name: string) =>
  page.getByRole('group', { name: 'State' }).getByRole('button', { name: new RegExp(`^${name}\\b`) });
const listed = (page: Page) => page.locator('tbody a').allTextContents();

/** Waits on the hub and then loads the page again, which is sooner than its next poll. */
async function reloadOnce(page: Page, path: string, expected: object) {
  await eventually(async () => expect((await admin().get(path)).body).toMatchObject(expected));
  // The tab keeps a link's token only once the hub has accepted it.
  await signedInAs(page, 'admin');
  await page.reload();
}

/** What the hub concludes after five missed renewals. */
function markUnreachable(name: string) {
  const stopped = { type: CLUSTER_CONDITIONS.available, status: 'Unknown', reason: 'Stopped', message: '' };
  const conditions = setCondition([], stopped, Date.now());
  return world.client.patchStatus(KINDS.ManagedCluster, { name }, { status: { conditions } });
}

async function expectSound(page: Page) {
  for (const [colorScheme, width] of [
    ['dark', 320],
    ['light', 1280],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(width);
  }
}

async function exported(page: Page, name: string) {
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name }).click(),
  ]);
  return (await readFile(await download.path(), 'utf8')).trim().split('\n');
}

describe('the fleet page', () => {
  let fleet, violating, offline, degraded, mine;

  // A real agent finds the violation. By name, the three that are at fault would be on the last page.
  beforeAll(async () => {
    fleet = await world.fleet({ prod: 50, store: 3 }, { script: false, leaseDurationSeconds: 3600 });
    [violating, offline, degraded] = fleet.clusters.store;
    for (const cluster of fleet.all) if (cluster !== violating) fleet.agents.connect(cluster);
    const agent = await world.startAgent(violating);
    await fleet.deployConfigMap(
      'web',
      {},
      { rolloutStrategy: { type: 'All', health: { mode: 'Workloads' } } },
    );
    await fleet.deploy(
      configMapPolicy(`${fleet.namespace}/audit`, { logs: 'kept' }, { remediationAction: 'inform' }),
    );
    mine = `search=${fleet.namespace}`;
    const counts = (states) =>
      eventually(async () =>
        expect((await admin().get(`/fleet?${mine}`)).body.counts.states).toMatchObject(states),
      );
    await counts({ Compliant: 52, NonCompliant: 1 });
    for (const cluster of [offline, degraded]) fleet.agents.disconnect(cluster);
    await markUnreachable(offline);
    const leftovers = [
      { object: { apiVersion: 'v1', kind: 'Namespace', name: 'shop' }, reason: 'Delete it by hand' },
    ];
    const status = { health: 'Degraded', healthMessage: 'Deployment shop/web: CrashLoopBackOff', leftovers };
    await world.client.patchStatus(
      KINDS.Policy,
      { namespace: degraded, name: `${fleet.namespace}.web` },
      { status },
    );
    await counts({ Offline: 1, Degraded: 1 });
    return async () => {
      fleet.agents.stop();
      await agent.kill();
    };
  });

  it('counts, and shows the worst first, with compliance, health and agent', async () => {
    const page = await visit(`/clusters?${mine}`);
    await shows(row(page, violating), /NonCompliant audit.*Available/);
    expect((await listed(page)).slice(0, 3)).toEqual([degraded, offline, violating]);
    await shows(row(page, offline), /Old: Compliant.*Unreachable/);
    await shows(row(page, degraded), /leftovers.*Degraded web/);
    const { items } = fleetSchema.parse((await admin().get(`/fleet?search=${violating}`)).body);
    await shows(row(page, violating), items[0].agent.version);
    for (const name of ['All 53', 'Compliant 51', 'NonCompliant 1', 'Offline 1', 'Degraded 1'])
      await count(page, name).waitFor();
    await page.getByLabel('Search clusters').fill(`${fleet.namespace}-store`);
    await count(page, 'All 3').waitFor();
    await expectSound(page);

    await row(page, degraded).getByRole('link').click();
    const web = page.getByRole('region', { name: `${fleet.namespace}/web` });
    await shows(fact(web, 'Health'), 'CrashLoopBackOff');
    await shows(web, /Needs a person.*Leftovers.*Namespace shop Delete it by hand/);
    await expectSound(page);
  });

  it('keeps its filters and its page in the address, and takes them by keyboard', async () => {
    const page = await visit(`/clusters?${mine}`);
    await page.getByRole('button', { name: 'Next clusters' }).press('Enter');
    await page.reload();
    await page.getByText('51–53 of 53 clusters').waitFor();

    const selector = page.getByLabel('Label selector');
    await selector.fill('environment in (');
    await selector.press('Enter');
    await shows(page.getByRole('alert'), 'must be a label selector');
    await selector.fill('environment notin (prod)');
    await selector.press('Enter');
    await count(page, 'All 3').waitFor();
    await count(page, 'NonCompliant').press('Space');
    expect(new URL(page.url()).search).toBe(
      `?${mine}&selector=environment+notin+%28prod%29&state=NonCompliant`,
    );
    await page.reload();
    await eventually(async () => expect(await listed(page)).toEqual([violating]));
    await page.goBack();
    await eventually(async () => expect(await listed(page)).toHaveLength(3));
  });

  it('shows policies against clusters, and exports all that matches', async () => {
    const page = await visit(`/clusters?${mine}`);
    await page.getByRole('button', { name: 'By policy' }).click();
    const marks = (cluster) =>
      row(page, cluster)
        .getByRole('img')
        .evaluateAll((all) => all.map(({ title }) => title));
    await shows(page.getByRole('columnheader').nth(1), /^web/);
    await shows(page.getByRole('columnheader').nth(2), /^audit.*51 of 53 Compliant/);
    expect(await marks(violating)).toEqual(['Compliant', 'NonCompliant']);
    expect(await marks(offline)).toEqual(['Old: Compliant', 'Old: Compliant']);

    expect(await exported(page, 'Export clusters')).toHaveLength(1 + 53);
    // Small pages, so that the browser has to follow the hub's links.
    await page.route(/export\?(?!.*limit)/, (route) =>
      route.continue({ url: `${route.request().url()}&limit=40` }),
    );
    expect(await exported(page, 'Export verdicts')).toHaveLength(1 + 2 * 53);
    await page.getByRole('button', { name: 'audit' }).click();
    await count(page, 'NonCompliant').click();
    expect((await exported(page, 'Export verdicts')).slice(1)).toEqual([
      expect.stringMatching(`^"${violating}","${fleet.namespace}","audit","\\w+","NonCompliant"`),
    ]);
    await expectSound(page);
  });

  it('shows a user only their verdicts, and no link that they may not follow', async () => {
    await bindRole('officer', 'fleet-viewer');
    const page = await visit(`/clusters?${mine}`, 'officer');
    await shows(row(page, offline), 'No policies');
    await page.getByText('only the namespaces in which you may list').waitFor();
    expect(await exported(page, 'Export verdicts')).toHaveLength(1);

    await grant(world, 'tenant', { verbs: ['list'], namespace: fleet.namespace });
    await restAs(world, world.api.token('tenant')).get('/fleet').expect(403);
    const own = await visit(`/clusters/${violating}`, 'tenant');
    await own.getByRole('heading', { level: 2, name: 'audit' }).waitFor();
    expect(await own.getByRole('main').getByRole('link').allTextContents()).toEqual([]);
  });
});

describe("a cluster's page", () => {
  it('follows a real agent through a wait, a violation, a rollback, an exception and an outage', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 1 }, { script: false });
    const { namespace } = fleet;
    const [cluster] = fleet.clusters.prod;
    fleet.agents.connect(fleet.clusters.canary[0]);
    const agent = await world.startAgent(cluster);
    const rollout = `/namespaces/${namespace}/rollouts/policy-web`;
    const reaches = (reason, not?) =>
      eventually(async () => {
        const { body } = await admin().get(rollout);
        return body.reason === reason && body.revision !== not && body;
      });
    const change = async (colour, before?) => {
      const strategy = perGroup({}, { requireApproval: ['prod'], waitingClusters: 'Preview' });
      await fleet.deployConfigMap('web', { colour }, strategy);
      return reaches('WaitingForApproval', before);
    };
    const approve = async ({ rolloutUID }) => {
      await admin().post(`${rollout}/approve`, { group: 'prod', rolloutUID }).expect(200);
      await reaches('Succeeded');
    };
    const blue = await change('blue');
    await approve(blue);
    const green = await change('green', blue.revision);
    const [first, second] = [blue, green].map(({ revision }) => revision.slice(0, 8));

    const path = `/clusters/${cluster}`;
    const page = await visit(path);
    const web = page.getByRole('region', { name: `${namespace}/web` });
    await reloadOnce(page, path, { policies: [{ preview: { kind: 'Changes' } }] });
    await shows(fact(web, 'Enforced'), first);
    await shows(fact(web, 'Waiting'), second);
    await shows(fact(web, 'Waits for'), /Its turn in wave prod.*waits for approval/);
    await shows(web, /Needs a person.*At its release: would change.*colour/);
    await expectSound(page);

    await approve(green);
    await admin().post(`${rollout}/rollback`, { to: 'previous', reason: 'Too green' }).expect(200);
    await reaches('RolledBack');
    const wantsRed = configMapPolicy(`${namespace}/web`, { colour: 'red' }, { remediationAction: 'inform' });
    wantsRed.metadata.name = wantsRed.spec['policy-templates'][0].objectDefinition.metadata.name = 'audit';
    await fleet.deploy(wantsRed);
    await reloadOnce(page, path, { policies: [{ compliant: 'NonCompliant' }, { compliant: 'Compliant' }] });
    const audit = page.getByRole('region', { name: `${namespace}/audit` });
    await shows(fact(web, 'Enforced'), first);
    await shows(fact(web, 'Rolled back'), new RegExp(`From revision ${second}.*by admin: Too green`));
    expect(await fact(web, 'Waiting').count()).toBe(0);
    await shows(fact(audit, 'Differs'), `data.colour in ConfigMap ${namespace}/web`);
    await shows(audit, /Needs a person.*nothing corrects the violation/);

    const until = new Date(Date.now() + 3_600_000).toISOString();
    const spec = { policies: ['audit'], clusters: [cluster], action: 'Hold', until, reason: 'A new disk' };
    await fleet.apply(object(KINDS.PolicyException, 'repair', { spec }));
    await agent.kill();
    await markUnreachable(cluster);
    await reloadOnce(page, path, { state: 'Unreachable', policies: [{ exception: {} }, {}] });
    await shows(fact(audit, 'Exception'), /repair holds back every change until.*A new disk/);
    await shows(page.getByRole('alert'), 'Every verdict below is old');
    await shows(web, 'Old: Compliant');
    expect(await web.textContent()).not.toMatch(/It enforces|Enforced/);
    await expectSound(page);
    await page.goto(`/rollouts/${namespace}/policy-web/clusters`);
    await shows(row(page, cluster), 'Old: Compliant');
  });

  it('tells a cluster that was never accepted, and one that is deleted, from the rest', async () => {
    const name = unique('c');
    const patch = (body) => world.client.patch(KINDS.ManagedCluster, { name }, body);
    await world.apply(object(KINDS.ManagedCluster, name));
    const path = `/clusters/${name}`;
    const page = await visit(path);
    const title = page.locator('.page-title');
    await reloadOnce(page, path, { name });
    await shows(title, 'Not accepted');

    await patch({ metadata: { finalizers: ['example.com/keep'] }, spec: { hubAcceptsClient: true } });
    await reloadOnce(page, path, { state: 'NotJoined' });
    await shows(title, 'Not joined');
    await world.client.delete(KINDS.ManagedCluster, { name });
    await reloadOnce(page, path, { state: 'Deleting' });
    await shows(title, 'Being deleted');

    await patch({ metadata: { finalizers: null } });
    await page.evaluate("dispatchEvent(new Event('visibilitychange'))");
    await page.getByText('Not found').waitFor();
    expect(await title.textContent()).toBe(name);
  });

  it("shows the lease's last renewal on a new hub, and warns that it is overdue", async () => {
    const fleet = await world.fleet({ prod: 1 }, { script: false });
    const [cluster] = fleet.all;
    const renewTime = new Date(Date.now() - 180_000).toISOString().replace('Z', '000Z');
    await world.hub.service.stop();
    await world.apply(object(KINDS.Lease, `${cluster}/${CLUSTER_LEASE_NAME}`, { spec: { renewTime } }));
    await world.hub.service.start();
    const page = await visit(`/clusters/${cluster}`);
    await shows(page.getByRole('alert'), 'Its heartbeat is overdue');
    const heartbeat = fact(page.getByRole('region', { name: 'Cluster' }), 'Last heartbeat').locator('time');
    expect(Date.parse(await heartbeat.getAttribute('datetime'))).toBe(Date.parse(renewTime));
  });
});

it('says why a hub with no database stops at a cluster on a gateway, until that is gone', async () => {
  await bindRole('officer', 'fleet-viewer');
  const page = await visit('/', 'officer');
  await signedInAs(page, 'officer');
  const metadata = { annotations: { [MEMBERSHIP.transport]: 'gateway' } };
  await world.apply(object(KINDS.ManagedCluster, 'far', { metadata, spec: { hubAcceptsClient: true } }));
  const notice = page.getByRole('alert').filter({ hasText: /stopped work.*no --database-url/ });
  await notice.waitFor();
  const doctor = () => tranche(['doctor', '--kubeconfig', world.api.kubeconfig('officer')]);
  await eventually(async () =>
    expect((await doctor()).stdout).toMatch(/^problem +database +A hub has stopped/m),
  );
  expect((await world.client.get(KINDS.ManagedCluster, { name: 'far' })).status).toBeUndefined();

  await world.client.delete(KINDS.ManagedCluster, { name: 'far' });
  await notice.waitFor({ state: 'detached' });
});
