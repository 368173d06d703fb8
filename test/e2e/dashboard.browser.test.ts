import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { accessibilityFaults, launchBrowser } from '../support/browser.js';
import { eventually, grant, healthyCluster, isWaiting, perGroup, stampOf, useHub } from '../support/index.js';

const world = useHub({ users: { reader: [] } });

let browser: Browser;
/** Uncaught errors, breaches of the content security policy, and requests to other hosts. */
const mishaps: string[] = [];

beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  expect(mishaps.splice(0)).toEqual([]);
});

/** Opens a sign-in link as `user`, or with `null` a plain one. */
async function visit(path: string, user: string | null = 'admin', options: BrowserContextOptions = {}) {
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(30_000);
  page.on('pageerror', (error) => mishaps.push(error.message));
  page.on(
    'console',
    (line) => /Content.Security.Policy|Trusted/.test(line.text()) && mishaps.push(line.text()),
  );
  page.on('request', (sent) => !sent.url().startsWith(world.hub.url) && mishaps.push(sent.url()));
  await page.goto(`${world.hub.url}${path}${user ? `#token=${world.api.token(user)}` : ''}`);
  return page;
}

const headline = (page: Page, text: RegExp) =>
  page.getByRole('region', { name: 'Status' }).getByRole('heading', { name: text }).waitFor();
const order = (page: Page, name: string) =>
  page.getByRole('group', { name: 'Orders' }).getByRole('button', { name });
const confirmation = (page: Page, name: string) =>
  page.getByRole('dialog').getByRole('button', { name, exact: true });

const DIFF = {
  object: { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name: 'web' },
  reason: 'Resource found but does not match',
  diff: '@@ -1,2 +1,2 @@\n data:\n-  colour: red\n+  colour: blue\n',
};

function withDiffs(replica) {
  return { ...healthyCluster(replica), diffs: isWaiting(replica) ? [DIFF] : undefined };
}

/** A rollout whose canary has passed, and whose prod waits for approval. */
async function awaitingApproval({ prod = 3, script = withDiffs } = {}) {
  const fleet = await world.fleet({ canary: 1, prod }, { script });
  const deploy = (colour) =>
    fleet.deployConfigMap('web', { colour }, perGroup({}, { requireApproval: ['prod'] }));
  await deploy('blue');
  await eventually(async () => {
    expect((await fleet.rollout('web')).status.reason).toBe('WaitingForApproval');
    for (const cluster of fleet.all)
      expect((await fleet.replica('web', cluster)).status.compliant).toBeDefined();
  });
  return { fleet, deploy, path: `/rollouts/${fleet.namespace}/policy-web` };
}

describe('orders', () => {
  it('approve a wave after showing its diff, and the rollout advances live', async () => {
    const { fleet } = await awaitingApproval();
    const page = await visit(`/?namespace=${fleet.namespace}`);
    await page.getByRole('region', { name: 'Needs a person' }).getByRole('link', { name: 'web' }).click();
    await headline(page, /Wave 2 of 2 \(prod\) waits for approval/);

    await order(page, 'Approve prod').click();
    await page.getByRole('dialog').getByText('3 clusters would change').waitFor();
    expect(await page.getByRole('dialog').locator('pre').textContent()).toBe(DIFF.diff);
    await confirmation(page, 'Approve for 3 clusters').click();

    await headline(page, /Rolled out to 4 clusters/);
    await page
      .getByRole('listbox', { name: 'prod' })
      .getByText('Passed, Compliant')
      .waitFor({ state: 'attached' });
    await page.getByText('Approved prod by admin').waitFor();
  });

  it('pause, retry and resume a halted rollout', async () => {
    const broken = { compliant: 'NonCompliant', failed: true };
    const fleet = await world.fleet({ canary: 1, prod: 2 }, { script: () => broken });
    const [canary] = fleet.clusters.canary;
    // A deadline is short only while the test wants a halt, so a busy machine cannot miss one.
    const setDeadline = (progressDeadline) =>
      fleet.deployConfigMap('web', {}, perGroup({ progressDeadline }));
    await setDeadline('10m');
    const page = await visit(`/?namespace=${fleet.namespace}`);
    await page.getByRole('link', { name: 'web' }).click();
    await headline(page, /has 1 failure/);
    await setDeadline('1s');
    await headline(page, /^Halted/);
    await page.getByRole('region', { name: 'Clusters to look at' }).getByText(canary).waitFor();

    await setDeadline('10m');
    const failedStamp = stampOf(await fleet.replica('web', canary));
    fleet.agents.setScript((replica) =>
      stampOf(replica) === failedStamp ? broken : healthyCluster(replica),
    );
    await order(page, 'Pause').click();
    await confirmation(page, 'Pause for 2 clusters').click();
    await order(page, 'Retry').click();
    await confirmation(page, 'Retry for 1 cluster').click();
    await page.getByText('Retried by admin').waitFor();
    await headline(page, /Paused by admin/);
    await order(page, 'Resume').click();
    await confirmation(page, 'Resume for 2 clusters').click();
    await headline(page, /Rolled out to 3 clusters/);
  });

  it('stay bound to the rollout that was on screen', async () => {
    const { fleet, deploy, path } = await awaitingApproval();
    const page = await visit(path);
    await order(page, 'Approve prod').click();
    await deploy('green');
    await page.getByText('A new rollout has started since you opened this').waitFor();
    expect(await confirmation(page, 'Approve for 3 clusters').isDisabled()).toBe(true);
    await page.keyboard.press('Escape');

    await order(page, 'Expedite').click();
    expect(await confirmation(page, 'Expedite for 3 clusters').isDisabled()).toBe(true);
    await page.getByLabel('Reason').fill('a fix');
    const sent = page.waitForRequest(/\/expedite$/);
    await confirmation(page, 'Expedite for 3 clusters').click();
    expect((await sent).postDataJSON()).toEqual({
      rolloutUID: (await fleet.rollout('web')).status.rolloutUID,
      reason: 'a fix',
    });
    await eventually(async () => (await fleet.rollout('web')).status.reason === 'Succeeded');

    await deploy('pink');
    await page.getByRole('link', { name: 'Revisions' }).click();
    await page.getByRole('region', { name: 'Difference' }).getByText('colour: pink').waitFor();
    await page.getByRole('button', { name: /^Roll back to / }).click();
    await page
      .getByRole('dialog')
      .getByText(/would go to revision/)
      .waitFor();
    await confirmation(page, 'Roll back for 4 clusters').click();
    await headline(page, /^Rolled back to revision/);
  });

  it('are disabled for a read-only user, and refused if the right goes while the dialog is open', async () => {
    const { fleet, path } = await awaitingApproval();
    await grant(world, 'reader', { verbs: ['get', 'list'], namespace: fleet.namespace });
    const revoke = await grant(world, 'reader', { verbs: ['patch'], namespace: fleet.namespace });
    const page = await visit(path, 'reader');
    await order(page, 'Approve prod').click();
    await revoke();
    await eventually(async () => {
      await page.evaluate("dispatchEvent(new Event('visibilitychange'))");
      return page.getByText('You have read-only access').isVisible();
    });
    await confirmation(page, 'Approve for 3 clusters').click();
    await page.getByRole('dialog').getByRole('alert').filter({ hasText: /patch/ }).waitFor();
    await page.keyboard.press('Escape');

    for (const name of ['Approve prod', 'Pause']) expect(await order(page, name).isDisabled()).toBe(true);
    expect((await fleet.rollout('web')).spec?.approvals).toBeUndefined();
    await page.goto(`${world.hub.url}/clusters`);
    await page.getByText('You may not see this').waitFor();
  });
});

describe('the views', () => {
  it('show HTML from a cluster as text', async () => {
    const html = '<img src="x" alt="planted"><script>document.title = "planted"</script>';
    const report = {
      compliant: 'NonCompliant',
      failed: true,
      message: html,
      diffs: [{ ...DIFF, diff: `+${html}` }],
    };
    const fleet = await world.fleet({ canary: 1 }, { script: () => report });
    await fleet.deployConfigMap('web', {}, perGroup());
    const page = await visit(`/clusters/${fleet.all[0]}`);
    await page.getByText(`NonCompliant; ${html}`).first().waitFor();
    await page.getByText(`+${html}`).waitFor();
    expect(await page.locator('main img, main script').count()).toBe(0);
    await page.getByRole('link', { name: 'web' }).click();
    await headline(page, /<img src="x" alt="planted">/);
    expect(await page.locator('main img, main script').count()).toBe(0);
  });

  it('let the keyboard walk a grid and open a cluster', async () => {
    const { fleet, path } = await awaitingApproval({ prod: 8 });
    const page = await visit(path);
    const grid = page.getByRole('listbox', { name: 'prod' });
    for (const key of ['End', 'ArrowLeft']) await grid.press(key);
    await grid.getByRole('option').getByText(fleet.clusters.prod[6]).waitFor();
    await grid.press('Enter');
    await page.getByRole('heading', { level: 1, name: fleet.clusters.prod[6] }).waitFor();
    await page.getByText('It is held at inform until wave prod is released').waitFor();
  });

  it.each([
    ['light', 1280],
    ['dark', 375],
  ] as const)('pass an axe scan in the %s theme, and fit a width of %i', async (colorScheme, width) => {
    const { fleet, path } = await awaitingApproval();
    const page = await visit('/', null, {
      colorScheme,
      viewport: { width, height: 800 },
      reducedMotion: 'reduce',
    });
    const scan = async (shown: string) => {
      await page.getByText(shown).first().waitFor();
      expect(await accessibilityFaults(page), page.url()).toEqual([]);
      expect(await page.evaluate('document.documentElement.scrollWidth'), page.url()).toBeLessThanOrEqual(
        width,
      );
    };
    await scan('Kubernetes token');
    await page.goto(`${world.hub.url}/#token=${world.api.token()}`);
    await scan('Waiting for approval');
    const views = {
      '/clusters': 'Available',
      [`/clusters/${fleet.clusters.prod[0]}`]: 'colour: blue',
      [`${path}/clusters`]: 'NonCompliant',
      [`${path}/history`]: 'Current',
      [`${path}/changes`]: 'would change',
      [path]: fleet.clusters.prod[0],
    };
    for (const [view, shown] of Object.entries(views)) {
      await page.goto(world.hub.url + view);
      await scan(shown);
    }
    await order(page, 'Approve prod').click();
    await scan('would change');
  });
});

describe('signing in', () => {
  it('takes a pasted token, refuses a wrong one, and forgets it on signing out', async () => {
    const page = await visit('/', null);
    const submit = async (token) => {
      await page.getByLabel('Kubernetes token').fill(token);
      await page.getByRole('button', { name: 'Sign in' }).click();
    };
    await submit('wrong');
    await page.getByText('does not accept this token').waitFor();
    await submit(` Bearer ${world.api.token('reader')} `);
    await page.getByRole('banner').getByText('reader').waitFor();
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByLabel('Kubernetes token').waitFor();
    expect(await page.evaluate('sessionStorage.length')).toBe(0);
  });

  it('takes the token out of a link, and keeps it over a reload', async () => {
    const page = await visit('/?state=failed');
    await page.getByRole('banner').getByText('admin').waitFor();
    expect(page.url()).toBe(`${world.hub.url}/?state=failed`);
    await page.reload();
    await page.getByRole('banner').getByText('admin').waitFor();
  });

  it('needs no token behind a proxy that adds one', async () => {
    const extraHTTPHeaders = { 'X-Forwarded-Access-Token': world.api.token('reader') };
    const page = await visit('/', null, { extraHTTPHeaders });
    await page.getByRole('banner').getByText('reader').waitFor();
    expect(await page.getByRole('button', { name: 'Sign out' }).count()).toBe(0);
  });
});

describe('the stream', () => {
  it('says when it is stale, and catches up by itself', async () => {
    const { fleet, path } = await awaitingApproval();
    const page = await visit(path);
    await headline(page, /waits for approval/);
    await world.hub.service.stop();
    await page.getByText('This view is stale').waitFor();
    await headline(page, /waits for approval/);

    await fleet.deployConfigMap('web', { colour: 'blue' }, perGroup());
    await world.hub.service.restart();
    await headline(page, /Rolled out to 4 clusters/);
    expect(await page.getByText('This view is stale').count()).toBe(0);
  });
});
