// How soon the rollout view and the fleet page are usable, and what one cluster's update costs on the wire.
// npm run build && npx tsx test/bench/dashboard.ts [clusters] [policies]
import { cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, Page } from 'playwright-core';
import type { Fleet as FleetAnswer } from '#steering';
import { launchBrowser } from '../support/browser.js';
import { eventually, healthyCluster, isWaiting, perGroup, World, type Fleet } from '../support/index.js';

const CLUSTERS = Number(process.argv[2] ?? 10_000);
const POLICIES = Number(process.argv[3] ?? 1);
const LOADS = 5;
const KEY_PRESSES = 50;
const PATIENCE = { timeoutMs: 30 * 60_000 };

type BenchFleet = Fleet<'canary' | 'stage' | 'prod'>;

/** All but prod have passed, and every cluster of prod has reported that it waits. */
async function awaitingApproval(world: World): Promise<BenchFleet> {
  const [canary, stage] = [Math.ceil(CLUSTERS / 100), Math.ceil(CLUSTERS * 0.09)];
  const sizes = { canary, stage, prod: CLUSTERS - canary - stage };
  const fleet = await world.fleet(sizes, { leaseDurationSeconds: Math.max(60, Math.ceil(CLUSTERS / 25)) });
  world.hub = await world.startHub();
  await fleet.deployConfigMap('web', { colour: 'blue' }, perGroup({}, { requireApproval: ['prod'] }));
  const url = `${world.hub.url}/api/v1/namespaces/${fleet.namespace}/rollouts/policy-web/clusters`;
  const headers = { authorization: `Bearer ${world.api.token()}` };
  await eventually(async () => {
    if ((await fleet.rollout('web')).status?.reason !== 'WaitingForApproval') return false;
    const response = await fetch(`${url}?compliant=Unknown&limit=1`, { headers });
    return ((await response.json()) as { total: number }).total === 0;
  }, PATIENCE);
  return fleet;
}

/** Keeps what the page's stream receives in `window.received`. */
const TAP_STREAM = `{
  const original = fetch;
  window.received = '';
  window.fetch = async (url, init) => {
    const response = await original(url, init);
    if (url.endsWith('/events')) {
      const write = (text) => void (window.received += text);
      response.clone().body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
    }
    return response;
  };
}`;
const PAINTED =
  'new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))';

const USABLE = {
  /** Every wave is painted, and the order can be given. */
  rollout: () =>
    document.querySelectorAll('.tiles').length === 3 && document.querySelector('.button.primary:enabled'),
  /** The counts and a page of clusters are painted. */
  fleet: () => document.querySelector('.fleet-counts') && document.querySelector('tbody a'),
};

/** Loads a page several times, each with an empty cache, and leaves the last one open. */
async function load(browser: Browser, url: string, isUsable: () => unknown) {
  const times = [];
  let page!: Page;
  for (let run = 0; run < LOADS; run++) {
    await page?.close();
    page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.addInitScript(TAP_STREAM);
    await page.goto(url, { waitUntil: 'commit' });
    await page.waitForFunction(isUsable);
    times.push(await page.evaluate<number>(PAINTED));
  }
  return { page, usableMs: { median: median(times), worst: Math.round(Math.max(...times)) } };
}

/** The bytes of the events since the last call, less the pings. */
async function takeBytes(page: Page): Promise<number> {
  const text = await page.evaluate<string>('{ const text = received; received = ""; text }');
  return Buffer.byteLength(text.replaceAll(/event: ping\n.*\n\n/g, ''));
}

const median = (values: number[]) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN);

async function measureRollout(world: World, browser: Browser, fleet: BenchFleet): Promise<object> {
  const url = `${world.hub.url}/rollouts/${fleet.namespace}/policy-web#token=${world.api.token()}`;
  const { page, usableMs } = await load(browser, url, USABLE.rollout);
  const firstCopyBytes = await takeBytes(page);

  const grid = page.getByRole('listbox', { name: 'prod' });
  await grid.focus();
  const keyMs = [];
  for (let press = 0; press < KEY_PRESSES; press++) {
    const startMs = performance.now();
    await page.keyboard.press('ArrowRight');
    await page.evaluate(PAINTED);
    keyMs.push(performance.now() - startMs);
  }

  await grid.press('Home');
  const [changing] = fleet.clusters.prod;
  fleet.agents.setScript((replica, cluster) =>
    cluster === changing && isWaiting(replica) ? { compliant: 'Compliant' } : healthyCluster(replica),
  );
  await grid.getByText('Waiting, Compliant').waitFor();
  const complianceChangeBytes = await takeBytes(page);

  // This one moves the summary and the message too.
  const [failing] = fleet.clusters.stage;
  fleet.agents.setScript((_, cluster) => (cluster === failing ? { compliant: 'NonCompliant' } : undefined));
  await page
    .getByRole('listbox', { name: 'stage' })
    .getByText('Progressing, NonCompliant')
    .waitFor({ state: 'attached' });
  await page.getByRole('region', { name: 'Status' }).getByText('1 progressing').waitFor();

  const statusChangeBytes = await takeBytes(page);
  await page.close();
  return {
    usableMs,
    keyPressToPaintMs: median(keyMs),
    firstCopyBytes,
    complianceChangeBytes,
    statusChangeBytes,
  };
}

/** Brings the policies on every cluster up to `POLICIES`, and waits until all have reported. */
async function addPolicies(world: World, fleet: BenchFleet): Promise<void> {
  fleet.agents.setScript(healthyCluster);
  for (let added = 1; added < POLICIES; added++) await fleet.deployConfigMap(`extra-${added}`, {});
  const headers = { authorization: `Bearer ${world.api.token()}` };
  await eventually(async () => {
    // Each answer counts over the whole fleet, and asking without a pause would hold the hub up.
    await sleep(1000);
    const response = await fetch(`${world.hub.url}/api/v1/fleet?limit=1`, { headers });
    const { policies = [] } = (await response.json()) as Partial<FleetAnswer>;
    return (
      policies.filter(({ compliant, nonCompliant }) => compliant + nonCompliant === CLUSTERS).length ===
      POLICIES
    );
  }, PATIENCE);
}

async function measureFleet(world: World, browser: Browser, fleet: BenchFleet): Promise<object> {
  await addPolicies(world, fleet);
  const open = (query: string) =>
    load(browser, `${world.hub.url}/clusters${query}#token=${world.api.token()}`, USABLE.fleet);
  const matrix = await open('?view=policies');
  await matrix.page.close();
  const { page, usableMs } = await open('');
  const timed = async (step: () => Promise<unknown>): Promise<number> => {
    const startMs = performance.now();
    await step();
    return Math.round(performance.now() - startMs);
  };
  const exportMs = await timed(() =>
    Promise.all([
      page.waitForEvent('download'),
      page.getByRole('button', { name: 'Export clusters' }).click(),
    ]),
  );
  await page.getByLabel('Label selector').fill('environment=stage');
  const filterToPaintMs = await timed(async () => {
    await page.keyboard.press('Enter');
    await page.waitForFunction(() => document.querySelector('tbody a')?.textContent?.includes('-stage-'));
    await page.evaluate(PAINTED);
  });
  return { policies: POLICIES, usableMs, byPolicyUsableMs: matrix.usableMs, filterToPaintMs, exportMs };
}

const world = new World();
const browser = await launchBrowser();
try {
  await world.start({});
  const fleet = await awaitingApproval(world);
  const figures = {
    clusters: CLUSTERS,
    cpu: `${cpus().length} x ${cpus()[0]?.model}`,
    rolloutPage: await measureRollout(world, browser, fleet),
    fleetPage: await measureFleet(world, browser, fleet),
  };
  console.log(JSON.stringify(figures, undefined, 2));
} finally {
  await browser.close();
  await world.sandbox.stop();
}
