import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { KubeError } from '#kube';
import { crd, INFORM, mustHave, object, painted, Scenario } from '../../test/scenario.js';
import { deploymentOf, runDeployment } from '../stand-ins/index.js';

const READY = { ready: true };
const UNREADY = { ready: false };
const NO_IMAGE = { ready: false, waiting: 'ImagePullBackOff' };
const WATCH = { watch: [{ namespace: 'shop' }] };

const terms = (health?, minSuccessTime = '0', more = {}) => ({
  spec: { rolloutStrategy: { type: 'Progressive', progressive: { minSuccessTime }, health } },
  ...more,
});
const web = (image = 'web:1') => [mustHave('app', [deploymentOf('apps', 'web', image)])];
const settings = (colour = 'blue') => [painted('settings', colour)];

class Cluster extends Scenario {
  /** A cluster on which Deployment `apps/web` has been released and is Healthy. */
  static async running(given = terms()) {
    const cluster = await new Cluster().restart();
    await cluster.evaluate('web', web(), given);
    await cluster.run('apps/web', READY);
    expect(cluster.health).toBe('Healthy');
    return cluster;
  }

  /** One with a healthy `shop/cart` and a broken `shop/wreck`, on which a ConfigMap has been released. */
  static async watching(given = terms(WATCH, '5m')) {
    const cluster = await new Cluster().restart();
    for (const name of ['cart', 'wreck']) cluster.cluster.put(deploymentOf('shop', name, 'shop:1'));
    await cluster.run('shop/cart', READY);
    await cluster.run('shop/wreck', NO_IMAGE);
    await cluster.evaluate('web', settings(), given);
    expect(cluster.health).toBe('Healthy');
    return cluster;
  }

  get health() {
    const { health } = this.report('web');
    return health?.message ? `${health.state}: ${health.message}` : health?.state;
  }

  get records() {
    return this.cluster
      .list(KINDS.ConfigMap, 'c1')
      .filter(({ metadata }) => metadata.name.includes('health'));
  }

  /** Waits out the time for which a workload that has no soak must stay ready. */
  run(path, state, waitMs = state.ready ? 6000 : 1000) {
    const [namespace, name] = path.split('/');
    runDeployment(this.cluster, { namespace, name }, state);
    return this.wait(waitMs);
  }

  /** The kinds that the agent asks about while this goes on, less each renewal's probe and cached discovery. */
  async kindsAskedIn(work) {
    const kinds = new Set();
    this.cluster.intercept = ({ kind }) => void kinds.add(kind);
    await work();
    return [...kinds].filter((kind) => kind !== 'Namespace' && kind !== 'APIResourceList');
  }
}

describe('an enforced workload', () => {
  it('never succeeds if it crashes a moment after it was ready, though there is no soak', async () => {
    const c1 = await Cluster.running();
    await c1.evaluate('web', web('web:2'), terms());
    for (const [state, health] of [
      [READY, /^Progressing: .*5 seconds/],
      [UNREADY, /^Progressing/],
      [READY, /^Progressing/],
    ]) {
      await c1.run('apps/web', state, 3000);
      expect(c1.health).toMatch(health);
    }
    await c1.wait(3000);
    expect(c1.health).toBe('Healthy');
  });

  it('succeeds only once it works, and is Compliant all along', async () => {
    const c1 = await Cluster.running();
    expect(await c1.evaluate('web', web('web:2'), terms())).toMatchObject({
      compliant: 'Compliant',
      rolloutStatus: 'Progressing',
      health: { state: 'Progressing' },
      agent: { capabilities: expect.arrayContaining(['health']) },
    });
    await c1.run('apps/web', NO_IMAGE);
    expect(c1.health).toBe(
      'Degraded: template app: Deployment apps/web has 0 of 1 pods available: pod web-0 has container app in ImagePullBackOff',
    );
    expect(c1.report('web')).toMatchObject({ compliant: 'Compliant', rolloutStatus: 'Progressing' });
    await c1.run('apps/web', READY);
    expect([c1.health, c1.report('web').rolloutStatus]).toEqual(['Healthy', 'Succeeded']);
  });

  it('is not mended by being scaled to zero, unless the policy asks for that', async () => {
    const c1 = await Cluster.running();
    const scaled = (replicas) => {
      const deployment = deploymentOf('apps', 'web', 'web:2');
      return { ...deployment, spec: { ...deployment.spec, replicas } };
    };
    await c1.evaluate('web', web('web:2'), terms());
    await c1.run('apps/web', NO_IMAGE);
    const scale = async (replicas) => {
      const ref = { namespace: 'apps', name: 'web' };
      c1.cluster.mergePatch(KINDS.Deployment, ref, { spec: { replicas } });
      await c1.run('apps/web', READY);
    };
    await scale(0);
    await (await c1.restart()).wait();
    expect(c1.health).toContain('Degraded: template app: Deployment apps/web was scaled to 0');
    await c1.evaluate('web', [mustHave('app', [scaled(0)])], terms());
    await scale(0);
    expect(c1.health).toBe('Healthy');
  });

  it('is not Healthy under a new stamp on the word of a silent watch', async () => {
    const c1 = await Cluster.running();
    c1.cluster.silent = true;
    await c1.run('apps/web', UNREADY);
    expect((await c1.evaluate('web', web(), terms())).health.state).toBe('Progressing');
  });

  it('is not Healthy on what was read before a write that came late', async () => {
    const c1 = await Cluster.running();
    c1.cluster.silent = true;
    c1.forbid(({ verb, kind }) => verb === 'update' && kind === 'Deployment');
    const { stamp } = await c1.evaluate('web', web('web:2'), terms());
    c1.forbid(() => false);
    await c1.wait();
    expect(c1.report('web').compliant).toBe('Compliant');
    expect(c1.reports.filter((each) => each.stamp === stamp && each.health?.state === 'Healthy')).toEqual([]);
  });

  it.each([
    ['under type All', {}],
    ['under mode None', terms({ mode: 'None' })],
    ['while it waits', terms(undefined, '0', { waiting: true })],
    ['under inform', { spec: { ...terms().spec, ...INFORM.spec } }],
  ])('has no health %s', async (_, given) => {
    const c1 = await Cluster.running();
    await c1.run('apps/web', NO_IMAGE);
    expect((await c1.evaluate('web', web(), given)).health).toBeUndefined();
  });

  it('costs no request while idle, and no pod is read once its soak is over', async () => {
    const c1 = await Cluster.running(terms(undefined, '1m'));
    await c1.wait();
    expect(await c1.kindsAskedIn(() => c1.wait(3_600_000))).toEqual([]);
    expect(await c1.kindsAskedIn(() => c1.run('apps/web', { ready: true, restarts: 1 }))).toEqual([]);
    expect(await c1.kindsAskedIn(async () => (await c1.restart()).wait())).not.toContain('Pod');
    expect(c1.report('web').breaks).toBeUndefined();
  });

  it('waits for the first status of a custom resource, or follows a rule that an edit brings', async () => {
    const c1 = await new Cluster().restart();
    const { resource, definition } = crd('example.com', 'Widget');
    definition.spec.versions[0].subresources = { status: {} };
    c1.cluster.put(definition);
    const templates = [mustHave('app', [object(resource, 'apps/one')])];
    const { stamp } = await c1.evaluate('web', templates, terms());
    expect(c1.health).toContain('Progressing: template app: Widget apps/one has no status yet');
    for (const [current, health] of [
      ['self.', 'Degraded: rolloutStrategy.health.rules[0].current: does not compile'],
      ['true', 'Healthy'],
    ]) {
      const rules = [{ apiVersion: 'example.com/v1', kind: 'Widget', current }];
      c1.assign('web', templates, terms({ rules }, '0', { stamp }));
      await c1.wait(1000);
      expect(c1.health).toContain(health);
    }
  });

  it('says which right it lacks, and goes on once it has it', async () => {
    const c1 = await Cluster.running();
    c1.forbid(({ kind }) => kind === 'Pod');
    await c1.evaluate('web', web(), terms(undefined, '5m'));
    expect(c1.health).toBe(
      'Progressing: template app: Deployment apps/web cannot be judged: list is forbidden here',
    );
    c1.forbid(() => false);
    await c1.wait();
    expect(c1.health).toBe('Healthy');
  });

  it('reports no brief failure to answer, and gives no proof during one', async () => {
    const c1 = await Cluster.running(terms(undefined, '1m'));
    await c1.wait(50_000);
    c1.cluster.intercept = ({ kind }) => {
      if (kind === 'Pod') throw new KubeError('overloaded', 503, 'ServiceUnavailable');
    };
    await c1.wait(12_000);
    expect([c1.health, c1.renewals.filter(({ second, proven }) => proven && second >= 61)]).toEqual([
      'Healthy',
      [],
    ]);
    await c1.wait();
    expect(c1.health).toContain('cannot be judged: overloaded');
  });
});

describe('a restart of a container', () => {
  const RESTARTED = { ready: true, restarts: 1 };

  it('breaks the soak, and says so for a while', async () => {
    const c1 = await Cluster.running(terms(undefined, '5m'));
    await c1.run('apps/web', RESTARTED);
    expect(c1.health).toBe(
      'Progressing: template app: Deployment apps/web has pod web-0, which restarted container app during the soak',
    );
    await c1.wait();
    expect(c1.report('web')).toMatchObject({ rolloutStatus: 'Succeeded', breaks: 1 });
  });

  it('breaks it while the agent is down, and one from before the soak never does', async () => {
    const c1 = await Cluster.running();
    await c1.run('apps/web', RESTARTED);
    await c1.evaluate('web', web(), terms(undefined, '1h'));
    await (await c1.restart()).wait();
    expect(c1.report('web').breaks).toBeUndefined();
    c1.agent.kill();
    await c1.run('apps/web', { ready: true, restarts: 2 });
    await (await c1.restart()).wait();
    expect(c1.report('web')).toMatchObject({ rolloutStatus: 'Succeeded', breaks: 1 });
  });

  it('is found before the proof that would pass the soak, though no watch tells of it', async () => {
    const c1 = await Cluster.running(terms(undefined, '30s'));
    c1.cluster.silent = true;
    await c1.run('apps/web', RESTARTED);
    await c1.wait(30_000);
    expect(c1.report('web').breaks).toBe(1);
  });

  it('breaks the soak in a watched workload too, unless that was broken before', async () => {
    const c1 = await Cluster.watching();
    await c1.run('shop/wreck', RESTARTED);
    expect(c1.report('web').breaks).toBeUndefined();
    await c1.run('shop/cart', RESTARTED);
    expect(c1.report('web').breaks).toBe(1);
  });
});

describe('a watched workload', () => {
  const BROKEN = 'Degraded: watched Deployment shop/cart has 0 of 1 pods available: pod cart-0 is not ready';

  it('must stay healthy, also after a restart of the agent', async () => {
    const c1 = await Cluster.watching();
    await c1.run('shop/cart', UNREADY);
    expect(c1.health).toBe(BROKEN);
    await (await c1.restart()).wait();
    expect(c1.health).toBe(BROKEN);
  });

  it('is seen before the first write, which may break it at once', async () => {
    const c1 = await Cluster.watching();
    await c1.wait(600_000);
    c1.cluster.intercept = ({ verb, name }) => {
      if (verb === 'update' && name === 'settings' && c1.colour('settings') === 'blue')
        c1.cluster.listen(() => c1.colour('settings') === 'red' && c1.agent.kill());
    };
    c1.assign('web', settings('red'), terms(WATCH, '5m'));
    await c1.wait(1000);
    expect([c1.colour('settings'), c1.agent.readings]).toEqual(['red', undefined]);
    expect(JSON.parse(c1.records[0].data.record)).toMatchObject({
      release: 'stamp-2',
      baseline: { workloads: { 'apps/Deployment/shop/cart': 1 } },
    });
  });

  it.each([
    ['a retry', 600_000, 'Retry', BROKEN],
    ['a second try', 0, 'Rollout', BROKEN],
    ['a change that follows a soaked one', 600_000, 'Rollout', 'Healthy'],
  ])('that has broken since the release, under %s', async (_, afterMs, cause, health) => {
    const c1 = await Cluster.watching();
    await c1.wait(afterMs);
    await c1.run('shop/cart', UNREADY);
    await c1.evaluate('web', settings('red'), terms(WATCH, '5m', { cause }));
    expect(c1.health).toBe(health);
  });

  it.each(['Disabled', 'Left'])(
    'still counts when its policy returns after a removal as %s',
    async (cause) => {
      const c1 = await Cluster.watching();
      await c1.run('shop/cart', UNREADY);
      await c1.remove('web', { cause });
      await c1.evaluate('web', settings(), terms(WATCH, '5m'));
      expect(c1.health).toBe(BROKEN);
    },
  );

  it('still counts when the record is lost', async () => {
    const c1 = await Cluster.watching();
    await c1.run('shop/cart', UNREADY);
    c1.cluster.delete(KINDS.ConfigMap, c1.records[0].metadata);
    await (await c1.restart()).wait();
    expect(c1.report('web').rolloutStatus).toBe('Progressing');
    await c1.run('shop/wreck', READY);
    expect(c1.health).toContain('watched Deployment shop/cart');
  });

  it("is only Progressing during its owner's own rollout", async () => {
    const c1 = await Cluster.watching();
    c1.cluster.put(deploymentOf('shop', 'cart', 'shop:2'));
    await c1.run('shop/cart', UNREADY);
    expect(c1.report('web').health.state).toBe('Progressing');
  });

  it.each([
    [0, 'Degraded: watched Deployment shop/cart is gone, or has lost the labels that select it'],
    [600_000, 'Healthy'],
  ])('that is deleted after %d ms', async (afterMs, health) => {
    const c1 = await Cluster.watching();
    await c1.wait(afterMs);
    c1.cluster.delete(KINDS.Deployment, { namespace: 'shop', name: 'cart' });
    await c1.wait(1000);
    expect(c1.health).toBe(health);
  });

  it('stops counting when the selector leaves it out', async () => {
    const c1 = await Cluster.watching();
    await c1.run('shop/cart', UNREADY);
    const labelSelector = { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['cart'] }] };
    c1.assign(
      'web',
      settings(),
      terms({ watch: [{ namespace: 'shop', labelSelector }] }, '5m', { stamp: 'stamp-1' }),
    );
    await c1.wait(1000);
    expect(c1.health).toBe('Healthy');
  });

  it('that may not be read stops the rollout, and not the write', async () => {
    const c1 = await Cluster.watching();
    c1.forbid(({ kind }) => kind === 'StatefulSet');
    await c1.evaluate('web', settings('red'), terms(WATCH, '5m', { cause: 'Rollback' }));
    expect(c1.colour('settings')).toBe('red');
    expect(c1.health).toContain('Progressing: health.watch cannot be judged: list is forbidden here');
  });

  it('leaves no record and no watch behind its policy', async () => {
    const c1 = await Cluster.watching();
    expect(c1.records).toHaveLength(1);
    await c1.remove('web');
    expect([c1.records, c1.agent.readings.watches]).toEqual([[], 0]);
  });
});
