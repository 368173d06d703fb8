import { readFile } from 'node:fs/promises';
import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { accessibilityFaults } from '../support/browser.js';
import {
  confirmation,
  expiredToken,
  headline,
  order,
  region,
  signedInAs,
  useDashboard,
} from '../support/dashboard.js';
import {
  eventually,
  grant,
  healthyCluster,
  isWaiting,
  mustHave,
  object,
  perGroup,
  policy,
  stampOf,
} from '../support/index.js';

const { world, newPage, visit, bindRole } = useDashboard([
  'reader',
  'lister',
  'approver',
  'auditor',
  'responder',
]);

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
  it('approve a wave only once its diff shows, once on a double click, and the rollout advances live', async () => {
    const { fleet } = await awaitingApproval();
    await bindRole('approver', 'approver', fleet.namespace);
    const page = await visit('/?search=needs+a+person', 'approver');
    await region(page, 'Needs a person').getByRole('link', { name: 'web' }).click();
    await headline(page, /Wave 2 of 2 \(prod\) waits for approval/);

    await region(page, 'Strategy in effect').getByText('["prod"]').waitFor();

    await page.route('**/diff?*', (route) => route.abort());
    await order(page, 'Approve prod').click();
    await page.getByRole('dialog').getByText('This could not be loaded').waitFor();
    expect(await confirmation(page, 'Approve for 3 clusters').isDisabled()).toBe(true);
    await page.unrouteAll();
    await confirmation(page, 'Try again').click();
    await page.getByRole('dialog').getByText('3 clusters would change').waitFor();
    expect(await page.getByRole('dialog').locator('pre').textContent()).toBe(DIFF.diff);
    const sent: string[] = [];
    page.on('request', (request) => request.method() === 'POST' && sent.push(request.url()));
    // Both come before the page has rendered again, as they can on a slow machine.
    await confirmation(page, 'Approve for 3 clusters').evaluate((button) => [button.click(), button.click()]);

    await headline(page, /Rolled out to 4 clusters/);
    await page
      .getByRole('listbox', { name: 'prod' })
      .getByText('Passed, Compliant')
      .waitFor({ state: 'attached' });
    await page.getByText('Approved prod by approver').waitFor();
    expect(sent).toHaveLength(1);
    expect(await order(page, '').count()).toBe(0);
    const sections = page.getByRole('navigation', { name: 'Main' }).getByRole('link');
    await eventually(async () =>
      expect(await sections.allTextContents()).toEqual(['Rollouts', 'Rules', 'Audit']),
    );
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
    await order(page, 'Pause').click();
    await page.getByLabel('Reason').fill('looking into it');
    await confirmation(page, 'Pause for 2 clusters').click();
    await region(page, 'Orders in force').getByText('looking into it').waitFor();
    await setDeadline('1s');
    await headline(page, /^Halted/);
    await region(page, 'Clusters to look at').getByText(canary).waitFor();

    await setDeadline('10m');
    const failedStamp = stampOf(await fleet.replica('web', canary));
    fleet.agents.setScript((replica) =>
      stampOf(replica) === failedStamp ? broken : healthyCluster(replica),
    );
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
    await region(page, 'Difference').getByText('colour: pink').waitFor();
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
    await page.goto('/clusters');
    await page.getByText('You may not see this').waitFor();
  });
});

describe('with a real agent', () => {
  /** The first canary's agent is real. It manages the hub's own API server, which saves starting another. */
  async function withRealAgent(sizes: { canary: number; prod: number }) {
    const fleet = await world.fleet(sizes);
    const [real] = fleet.clusters.canary;
    await fleet.agents.disconnect(real);
    await world.startAgent(real, { on: world.api });
    return { fleet, real, namespace: await world.namespace() };
  }

  it('a bad change is told by its cause, rolled back where it went, and shown as restored', async () => {
    const { fleet, namespace, real: canary } = await withRealAgent({ canary: 1, prod: 2 });
    const deploy = (name, data, spec) =>
      fleet.deploy(
        policy(name, [mustHave(name, [object(KINDS.ConfigMap, `${namespace}/${name}`, { data })])], spec),
      );
    const strategy = perGroup({}, { waitingClusters: 'KeepPrevious' });
    await deploy('web', { colour: 'blue' }, strategy);
    await deploy('survey', {}, { remediationAction: 'inform' });
    await eventually(async () => (await fleet.rollout('web')).status.reason === 'Succeeded');
    await deploy('web', { 'no spaces': 'red' }, strategy);

    const page = await visit(`/?namespace=${fleet.namespace}&search=failed`);
    await page.getByText(new RegExp(`^${canary}: .*a valid config key`)).waitFor();
    await page.getByRole('link', { name: 'web' }).click();
    await order(page, 'Roll back').click();
    await page.getByRole('dialog').getByText('2 clusters would stay').waitFor();
    await page.getByLabel('Reason').fill('a bad key');
    await confirmation(page, 'Roll back for 1 cluster').click();
    await region(page, 'What was restored')
      .getByText(/^\+\s+colour: blue/)
      .waitFor();
    await region(page, 'What was restored').getByText('a bad key').waitFor();
    expect(await region(page, 'Waves').locator('header .badge').allTextContents()).toEqual([
      'Rolled back',
      'Not reached',
    ]);
    expect(await order(page, '').allTextContents()).toEqual(['Retry']);
    expect(await order(page, 'Retry').getAttribute('class')).not.toContain('primary');

    await page.goto(`/rollouts/${fleet.namespace}/policy-survey`);
    await headline(page, /Rolled out to 3 clusters/);
    await page.getByRole('link', { name: /NonCompliant/ }).click();
    await page.getByRole('row', { name: canary }).getByText('The policy only informs here').waitFor();
  });

  it('a cluster that is not healthy can be skipped, and the audit page finds the reason', async () => {
    const { fleet, namespace, real: sick } = await withRealAgent({ canary: 2, prod: 1 });
    // No controller runs there, so this never gets a pod.
    const [labels, containers] = [{ app: 'web' }, [{ name: 'main', image: 'web:1' }]];
    const spec = {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    };
    await fleet.deploy(
      policy('web', [mustHave('web', [object(KINDS.Deployment, `${namespace}/web`, { spec })])], perGroup()),
    );
    await eventually(() => fleet.rollout('web'));
    await bindRole('auditor', 'viewer', fleet.namespace);
    const page = await visit(`/rollouts/${fleet.namespace}/policy-web`);
    await region(page, 'Health').getByRole('link', { name: '1 cluster' }).click();
    await page
      .getByRole('row', { name: 'Not healthy yet' })
      .getByRole('button', { name: `Skip ${sick}` })
      .click();
    await page.getByLabel('Reason').fill('rack 7 is down');
    await confirmation(page, 'Skip for 1 cluster').click();
    await headline(page, /^Rolled out to 2 of 3 clusters/);

    const audit = await visit('/audit', 'auditor');
    const rows = audit.locator('tbody tr');
    await eventually(async () => {
      await audit.getByRole('button', { name: 'Refresh' }).click();
      return audit.getByText('Rolled out to 2 of 3').isVisible();
    });
    expect(await rows.filter({ hasNotText: fleet.namespace }).count()).toBe(0);
    await audit.getByRole('searchbox').fill('RACK admin');
    await eventually(async () =>
      expect(await rows.allTextContents()).toEqual([expect.stringMatching(/Skip.*rack 7/)]),
    );
    const saved = audit.waitForEvent('download');
    await audit.getByRole('button', { name: 'Export CSV' }).click();
    const lines = (await readFile(await (await saved).path(), 'utf8')).trim().split('\n');
    expect(lines).toEqual([
      expect.stringMatching(/^"time"/),
      expect.stringContaining('"admin","rack 7 is down"'),
    ]);
  });
});

describe('the rules', () => {
  it('let a responder freeze a wave, except a cluster, and end the freeze', async () => {
    const fleet = await world.fleet({ canary: 1, prod: 2 });
    await bindRole('responder', 'responder');
    const page = await visit('/rules', 'responder');
    const fill = async (fields) => {
      for (const [label, value] of Object.entries<string>(fields))
        await page
          .getByRole('dialog')
          .getByLabel(new RegExp(`^${label}`))
          .first()
          .fill(value);
    };
    await page.getByRole('button', { name: 'Freeze changes' }).click();
    await fill({ Name: 'sale', 'Cluster labels': 'environment in prod', Reason: 'the winter sale' });
    await page.getByText('Write a label selector').waitFor();
    await fill({ 'Cluster labels': 'enviroment=prod' });
    await page.getByText('No cluster has these labels').waitFor();
    await fill({ 'Cluster labels': 'environment=prod' });
    await page.getByText('It would cover').waitFor();
    await confirmation(page, 'Freeze these clusters').click();
    await region(page, 'Freezes').getByText('In force').waitFor();
    await region(page, 'Freezes').getByRole('link', { name: 'It covers' }).waitFor();
    await page.getByRole('button', { name: 'Grant an exception' }).click();
    const where = { Namespace: fleet.namespace, Policies: 'web', Clusters: fleet.clusters.prod[0] };
    await fill({ ...where, Clusters: `${where.Clusters}, prdo-1` });
    await page.getByText('No cluster that you can see is named prdo-1.').waitFor();
    await page.getByText(`${where.Clusters} has no policy ${fleet.namespace}/web.`).waitFor();
    await fill({ Name: 'moving', ...where, Until: '2099-01-01T00:00', Reason: 'a migration' });
    await confirmation(page, 'Grant the exception').click();
    await region(page, 'Exceptions').getByText('a migration').waitFor();

    await fleet.deployConfigMap('web', {}, perGroup());
    await eventually(async () => (await fleet.rollout('web')).status.reason === 'Frozen');
    await page.goto(`/rollouts/${fleet.namespace}/policy-web`);
    await region(page, 'Held by').getByText('a migration').waitFor();
    await region(page, 'Held by').getByRole('link', { name: 'sale' }).click();
    await page.getByRole('button', { name: 'Delete sale' }).click();
    await confirmation(page, 'Delete the freeze').click();
    await eventually(async () => (await fleet.rollout('web')).status.reason === 'Succeeded');
  });
});

describe('the views', () => {
  it('link only to the rollouts that the user may open', async () => {
    const fleet = await world.fleet({ canary: 1 });
    const { namespace } = fleet;
    for (const name of ['web', 'quotas']) await fleet.deployConfigMap(name, {});
    await eventually(() => Promise.all([fleet.rollout('web'), fleet.rollout('quotas')]));
    await grant(world, 'lister', { verbs: ['list'], namespace });
    await grant(world, 'lister', { verbs: ['get'], namespace, resourceNames: ['policy-web'] });
    const page = await visit('/', 'lister');
    await page.getByRole('link', { name: 'web' }).waitFor();
    await page.getByText('quotas', { exact: true }).waitFor();
    expect(await page.getByRole('link').allTextContents()).toEqual([
      'Skip to content',
      'Tranche',
      'Rollouts',
      'web',
    ]);
  });

  it('show a page at an unknown address', async () => {
    const page = await visit('/rolouts/shop');
    await page.getByText('There is no such page').waitFor();
  });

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
    ['dark', 320],
  ] as const)('pass an axe scan in the %s theme, and fit a width of %i', async (colorScheme, width) => {
    const { fleet, path } = await awaitingApproval();
    const page = await visit('/', null, {
      colorScheme,
      viewport: { width, height: 800 },
      reducedMotion: 'reduce',
    });
    const scan = async (shown: string) => {
      await page.getByText(shown).filter({ visible: true }).first().waitFor();
      expect(await accessibilityFaults(page), page.url()).toEqual([]);
      expect(await page.evaluate('document.documentElement.scrollWidth'), page.url()).toBeLessThanOrEqual(
        width,
      );
    };
    await scan('Kubernetes token');
    await page.goto(`/#token=${world.api.token()}`);
    await scan('Waiting for approval');
    const views = {
      '/clusters': 'Available',
      [`/clusters/${fleet.clusters.prod[0]}`]: 'colour: blue',
      '/rules': 'There is none',
      '/audit': 'Started',
      [`${path}/clusters`]: 'NonCompliant',
      [`${path}/history`]: 'Current',
      [`${path}/changes`]: 'would change',
      [path]: fleet.clusters.prod[0],
    };
    for (const [view, shown] of Object.entries(views)) {
      await page.goto(view);
      await scan(shown);
    }
    await order(page, 'Approve prod').click();
    await scan('would change');
  });
});

describe('signing in', () => {
  it('takes a pasted token, says what is wrong with others, and forgets it on signing out', async () => {
    const page = await visit('/', null);
    const submit = async (token) => {
      await page.getByLabel('Kubernetes token').fill(token);
      await page.getByRole('button', { name: 'Sign in' }).click();
    };
    await submit('wrong');
    await page.getByText('does not accept this token').waitFor();
    await submit('x'.repeat(100_000));
    await page.getByText('too long for a token').waitFor();
    await submit(expiredToken(world));
    await page.getByText('This token has expired').waitFor();
    await submit(` Bearer ${world.api.token('reader')} `);
    await signedInAs(page, 'reader');
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByLabel('Kubernetes token').waitFor();
    expect(await page.evaluate('sessionStorage.length')).toBe(0);
  });

  it('takes the token out of a link, and keeps it over a reload and a bad link, until it expires', async () => {
    const page = await visit('/?state=failed');
    await signedInAs(page, 'admin');
    expect(page.url()).toBe(`${world.hub.url}/?state=failed`);
    await page.reload();
    await signedInAs(page, 'admin');
    for (const link of ['/?state=failed#token=wrong', `/audit#token=${'x'.repeat(20_000)}`]) {
      await page.goto(link);
      await page.getByText('You are still signed in as admin').waitFor();
    }
    await page.evaluate((token) => sessionStorage.setItem('tranche.token', token), expiredToken(world));
    await page.reload();
    await page.getByText('This token has expired').waitFor();
  });

  it('needs no token behind a proxy that adds one', async () => {
    const extraHTTPHeaders = { 'X-Forwarded-Access-Token': world.api.token('reader') };
    const page = await visit('/', null, { extraHTTPHeaders });
    await signedInAs(page, 'reader');
    expect(await page.getByRole('button', { name: 'Sign out' }).count()).toBe(0);
  });
});

describe('a stale view', () => {
  it("is told once, by the hub's clock, within 15 s of the hub falling silent", async () => {
    const { path } = await awaitingApproval();
    const page = await newPage();
    await page.clock.install({ time: '2020-01-01T00:00:00Z' });
    await page.clock.pauseAt('2020-01-02T00:00:00Z');
    const notice = page.getByRole('alert').filter({ hasText: 'This view is stale' });
    // The first has a stream and a table that is polled. The second is only polled.
    for (const [view, shown] of [
      [`${path}/clusters`, 'Released'],
      ['/rules', 'There is none'],
    ]) {
      await page.goto(`${view}#token=${world.api.token()}`);
      await eventually(async () => {
        await page.clock.runFor(20);
        return page.getByText(shown).first().isVisible();
      });
      world.hub.service.signal('SIGSTOP');
      try {
        for (let second = 0; second < 15; second++) await page.clock.runFor(1000);
        const heardAt = await notice.locator('time').getAttribute('datetime');
        expect(Math.abs(Date.now() - Date.parse(heardAt))).toBeLessThan(600_000);
        expect(await notice.count()).toBe(1);
      } finally {
        world.hub.service.signal('SIGCONT');
      }
    }
  });

  it('keeps what it knew, and catches up by itself', async () => {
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
