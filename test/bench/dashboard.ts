// How soon the rollout view is usable, and what one cluster's update costs on the wire.
// npm run build && npx tsx test/bench/dashboard.ts [clusters]
import { cpus } from 'node:os';
import type { Browser, Page } from 'playwright-core';
import { launchBrowser } from '../support/browser.js';
import { eventually, healthyCluster, isWaiting, perGroup, World, type Fleet } from '../support/index.js';

const CLUSTERS = Number(process.argv[2] ?? 10_000);
const LOADS = 5;
const KEY_PRESSES = 50;
const PATIENCE = { timeoutMs: 30 * 60_000 };

/** All but prod have passed, and every cluster of prod has reported that it waits. */
async function awaitingApproval(world: World): Promise<Fleet<'canary' | 'stage' | 'prod'>> {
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

/** With an empty cache, until every wave is painted and the order can be given. */
async function load(browser: Browser, url: string): Promise<{ page: Page; usableMs: number }> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(TAP_STREAM);
  await page.goto(url, { waitUntil: 'commit' });
  await page.waitForFunction(
    () =>
      document.querySelectorAll('.tiles').length === 3 && document.querySelector('.button.primary:enabled'),
  );
  return { page, usableMs: await page.evaluate<number>(PAINTED) };
}

/** The bytes of the events since the last call, less the pings. */
async function takeBytes(page: Page): Promise<number> {
  const text = await page.evaluate<string>('{ const text = received; received = ""; text }');
  return Buffer.byteLength(text.replaceAll(/event: ping\n.*\n\n/g, ''));
}

const median = (values: number[]) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN);

async function measure(world: World, browser: Browser): Promise<object> {
  const fleet = await awaitingApproval(world);
  const url = `${world.hub.url}/rollouts/${fleet.namespace}/policy-web#token=${world.api.token()}`;
  const usableMs = [];
  let page!: Page;
  for (let run = 0; run < LOADS; run++) {
    await page?.close();
    const loaded = await load(browser, url);
    page = loaded.page;
    usableMs.push(loaded.usableMs);
  }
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

  return {
    clusters: CLUSTERS,
    cpu: `${cpus().length} x ${cpus()[0]?.model}`,
    usableMs: { median: median(usableMs), worst: Math.round(Math.max(...usableMs)) },
    keyPressToPaintMs: median(keyMs),
    firstCopyBytes,
    complianceChangeBytes,
    statusChangeBytes: await takeBytes(page),
  };
}

const world = new World();
const browser = await launchBrowser();
try {
  await world.start({});
  console.log(JSON.stringify(await measure(world, browser), undefined, 2));
} finally {
  await browser.close();
  await world.sandbox.stop();
}
