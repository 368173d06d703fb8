import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { KINDS, OLM_KINDS } from '#api';
import { subscribed } from '../../test/olm-stand-in.js';
import { onChannel, OperatorScenario, pinned, SUCCEEDED, unwanted } from '../../test/operator-scenario.js';
import { leftoversOf } from '../../test/releases.js';
import { configMap, INFORM, message, object, painted, Scenario } from '../../test/scenario.js';

const effects = ({ preview }) =>
  preview.forecasts.map(({ effect, object }) => `${effect} ${object?.kind ?? ''}`.trim());

describe('an installation', () => {
  it('makes the namespace, the group and the Subscription, and approves the first plan whatever upgradeApproval says', async () => {
    const s = await OperatorScenario.running(pinned('db', ['1.1.0'], { upgradeApproval: 'None' }));
    expect(s.installed).toEqual(['db.v1.0.0']);
    expect(s.report('db')).toMatchObject(SUCCEEDED);
    expect(message(s.report('db'))).toContain(
      'an InstallPlan to update to [db.v1.1.0] is available for approval,',
    );
    expect(s.olmObjects('OperatorGroup')).toMatchObject([{ metadata: { generateName: 'ops-' } }]);
    const { status } = s.cluster.get(KINDS.OperatorPolicy, { namespace: 'c1', name: 'db' });
    expect(status.relatedObjects.at(-1).properties).toEqual({
      uid: s.subscription.metadata.uid,
      createdByPolicy: true,
    });
  });

  it('writes nothing more once it is done, also after a restart', async () => {
    const s = await OperatorScenario.running();
    const writes = [];
    s.cluster.intercept = ({ verb, kind }) =>
      void (/Operator|Subs|Install/.test(kind) && /create|status|delete/.test(verb) && writes.push(kind));
    const reports = s.reports.length;
    await s.restart();
    await s.wait(900_000);
    expect([writes, s.reports.length]).toEqual([[], reports]);
  });

  it('fails on a cluster with no OLM, and on a refused write', async () => {
    const bare = await (await Scenario.start()).evaluate('db', [pinned('db')]);
    expect([bare.rolloutStatus, message(bare)]).toEqual([
      'Failed',
      expect.stringContaining('install the Operator Lifecycle Manager'),
    ]);
    const s = await OperatorScenario.start();
    s.forbid(({ verb, kind }) => verb === 'create' && kind === 'Subscription');
    const refused = await s.evaluate('db', [pinned('db')]);
    expect([refused.rolloutStatus, message(refused)]).toEqual([
      'Failed',
      expect.stringContaining("can't be enforced: create is forbidden"),
    ]);
    s.cluster.intercept = undefined;
    await s.wait();
    expect(s.subscription).toBeDefined();
  });

  it('points a new Subscription at the version that a deleted one left, after giving OLM time', async () => {
    const s = await OperatorScenario.running();
    s.cluster.delete(OLM_KINDS.Subscription, s.subscription.metadata);
    await s.settle(20_000);
    expect(message(s.report('db'))).toContain('constraints not satisfiable');
    await s.wait(15_000);
    await s.settle();
    expect([s.subscription.status.installedCSV, s.report('db').compliant]).toEqual([
      'db.v1.0.0',
      'Compliant',
    ]);
  });

  it('spaces out its writes when another controller undoes them', async () => {
    const s = await OperatorScenario.running();
    let undone = 0;
    s.cluster.listen(({ object: item }) => {
      if (item.kind !== 'Subscription' || item.spec.channel !== 'stable' || ++undone > 100) return;
      s.cluster.put({ ...item, spec: { ...item.spec, channel: 'old' } });
    });
    s.cluster.put({ ...s.subscription, spec: { ...s.subscription.spec, channel: 'old' } });
    await s.wait(60_000);
    expect(undone).toBeGreaterThan(5);
    expect(undone).toBeLessThan(30);
  });

  it('follows what its templates read, and keeps a secret out of reports', async () => {
    const s = await OperatorScenario.start();
    s.cluster.put(configMap('pins', { db: 'db.v1.0.0' }));
    s.cluster.put(object(KINDS.Secret, 'apps/key', { data: { key: btoa('hunter2') } }));
    const template = (name) =>
      pinned('db', [], {
        versions: ['{{ fromConfigMap "apps" "pins" "db" }}'],
        subscription: {
          config: { env: [{ name, value: '{{ fromSecret "apps" "key" "key" | base64dec }}' }] },
        },
      });
    await s.evaluate('db', [template('KEY')]);
    await s.settle();
    s.cluster.put(configMap('pins', { db: 'db.v1.0.0, db.v1.1.0' }));
    await s.settle();
    expect([s.installed, s.subscription.spec.config.env[0].value]).toEqual([['db.v1.1.0'], 'hunter2']);
    expect(effects(await s.evaluate('db', [template('TOKEN')], { waiting: true }))).toContain(
      'Update Subscription',
    );
    expect(JSON.stringify([s.reports, s.logs])).not.toContain('hunter2');
  });
});

describe('a gate', () => {
  it.each([
    ['a listed version', pinned('db'), pinned('db', ['1.1.0', '1.2.0'])],
    ['another channel', onChannel('old'), onChannel('stable')],
  ])(
    'stays shut until the last upgrade to %s has run, though OCM calls the old one Compliant',
    async (_, before, after) => {
      const s = await OperatorScenario.running(before);
      await s.releases.release('next', [after]);
      await s.wait();
      expect(s.report('db')).toMatchObject({ compliant: 'Compliant', rolloutStatus: 'Progressing' });
      expect(message(s.report('db'))).toMatch(
        /^Compliant; under way: OLM has yet to upgrade db.v1.0.0 to db.v1.\d.0; the policy spec is valid/,
      );
      while (await s.olm.step()) {
        await s.wait();
        expect(s.report('db').rolloutStatus === 'Succeeded').toBe(s.installed.join() === 'db.v1.2.0');
      }
      expect(s.report('db')).toMatchObject(SUCCEEDED);
    },
  );

  it('gives OLM time to refuse a changed Subscription, also across a restart', async () => {
    const s = await OperatorScenario.running(onChannel('old'));
    await s.releases.release('typo', [onChannel('stabel')]);
    await s.restart();
    await s.wait(20_000);
    expect(s.report('db').rolloutStatus).toBe('Progressing');
    await s.settle();
    expect(s.report('db')).toMatchObject({ compliant: 'NonCompliant', rolloutStatus: 'Progressing' });
  });

  it('holds a later tier back until the upgrade has run', async () => {
    const s = await OperatorScenario.running();
    await s.releases.release('next', [
      pinned('db', ['1.1.0']),
      { ...painted('web', 'blue'), executionTier: 1 },
    ]);
    expect(s.live('web')).toBeUndefined();
    await s.settle();
    expect(s.colour('web')).toBe('blue');
  });

  it('hears that a version which fails is Degraded', async () => {
    const s = await OperatorScenario.running(onChannel('old'));
    const terms = { spec: { rolloutStrategy: { health: { mode: 'Workloads' } } } };
    await s.releases.release('judged', [onChannel('old')], terms);
    await s.wait();
    expect(s.report('db')).toMatchObject({ ...SUCCEEDED, health: { state: 'Healthy' } });
    await s.releases.release('bad', [onChannel('risky')], terms);
    await s.settle();
    expect(s.report('db').health).toEqual({
      state: 'Degraded',
      message: expect.stringContaining(
        'ClusterServiceVersion ops/db.v2.0.0-bad has failed: InstallCheckFailed',
      ),
    });
  });

  it('never passes before the version that is asked for runs, nor approves one that no release allows', async () => {
    const versions = ['1.0.0', '1.1.0', '1.2.0'];
    const action = fc.oneof(
      fc.constantFrom('olm', 'olm', 'wait', 'restart'),
      fc.constant('olm'),
      fc.record({ newest: fc.nat(2), way: fc.constantFrom('release', 'waiting', 'next') }),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(action, { minLength: 15, maxLength: 30 }), async (actions) => {
        const s = await OperatorScenario.running();
        let [allowed, asked] = [0, 0];
        for (const each of actions) {
          if (each === 'olm') await s.olm.step();
          else if (each === 'wait') await s.wait(40_000);
          else if (each === 'restart') await s.restart();
          else {
            const templates = [pinned('db', versions.slice(1, each.newest + 1))];
            if (each.way === 'next') s.offerNext('db', templates);
            else await s.evaluate('db', templates, { waiting: each.way === 'waiting' });
            if (each.way === 'release') allowed = Math.max(allowed, (asked = each.newest));
          }
          await s.wait(0);
          const approved = s.olmObjects('InstallPlan').filter(({ spec }) => spec.approved);
          expect(approved.length).toBeLessThanOrEqual(allowed + 1);
          if (s.report('db').rolloutStatus === 'Succeeded')
            expect(s.installed).toEqual([`db.v${versions[asked]}`]);
        }
      }),
      { seed: 17, numRuns: 10 },
    );
  });
});

describe('a cluster that waits', () => {
  it('approves nothing, and tells what its release would approve', async () => {
    const s = await OperatorScenario.running();
    await s.evaluate('db', [pinned('db', ['1.1.0'])], { waiting: true });
    await s.settle();
    expect(s.installed).toEqual(['db.v1.0.0']);
    expect(effects(s.report('db'))).toEqual(['Unknown', 'Irreversible', 'Update InstallPlan']);
  });

  it('previews an installation and a removal, and makes neither', async () => {
    const terms = { waiting: true };
    const fresh = await OperatorScenario.start();
    expect(effects(await fresh.evaluate('db', [pinned('db')], terms))).toEqual([
      'Unknown',
      'Create Namespace',
      'Create OperatorGroup',
      'Create Subscription',
    ]);
    expect(fresh.subscription).toBeUndefined();
    const s = await OperatorScenario.running();
    expect(effects(await s.evaluate('db', [unwanted()], terms))).toEqual([
      'Unknown',
      'Irreversible ClusterServiceVersion',
      'Delete Subscription',
      'Delete ClusterServiceVersion',
      'Delete OperatorGroup',
    ]);
    expect(s.installed).toEqual(['db.v1.0.0']);
  });
});

describe('two policies', () => {
  it('approve a plan that they share only once both are released', async () => {
    const s = await OperatorScenario.start();
    await s.evaluate('db', [pinned('db')]);
    await s.evaluate('mq', [pinned('mq')]);
    await s.settle();
    await s.evaluate('mq', [pinned('mq', ['1.1.0'])], { waiting: true });
    await s.evaluate('db', [pinned('db', ['1.1.0'])]);
    await s.settle();
    expect(s.installed).toEqual(['db.v1.0.0', 'mq.v1.0.0']);
    expect(s.report('db').rolloutStatus).toBe('Progressing');
    expect(message(s.report('db'))).toContain('but approval for [mq.v1.1.0] is required');
    await s.evaluate('mq', [pinned('mq', ['1.1.0'])]);
    await s.settle();
    expect(s.installed).toEqual(['db.v1.1.0', 'mq.v1.1.0']);
  });

  it('that enforce one operator both stand still, also after a restart, until one informs', async () => {
    const s = await OperatorScenario.running();
    const rival = [subscribed('db', { complianceType: 'mustnothave' }, 'a-rival')];
    await s.evaluate('a', rival);
    await s.restart();
    await s.settle();
    expect(s.installed).toEqual(['db.v1.0.0']);
    expect(message(s.report('db'))).toBe(
      'NonCompliant; the specified operator is managed by multiple enforced policies (a-rival.c1, db.c1)',
    );
    await s.evaluate('a', rival, INFORM);
    await s.wait(0);
    expect(s.report('db')).toMatchObject(SUCCEEDED);
  });

  it('are not what a renamed template makes', async () => {
    const s = await OperatorScenario.running();
    await s.evaluate('db', [pinned('db', [], {}, 'renamed')]);
    await s.settle();
    expect(s.reports.map((report) => message(report)).join()).not.toContain('multiple');
    expect(s.report('db')).toMatchObject(SUCCEEDED);
  });
});

describe('an undo', () => {
  it('takes back what was added to the Subscription', async () => {
    const s = await OperatorScenario.running();
    const { spec } = s.subscription;
    await s.releases.release('bad', [
      pinned('db', [], { subscription: { config: { env: [{ name: 'A', value: 'b' }] } } }),
    ]);
    expect(s.subscription.spec.config).toBeDefined();
    expect(leftoversOf(await s.releases.rollBack('good', ['bad']))).toEqual([]);
    expect(s.subscription.spec).toEqual(spec);
  });

  it.each([
    ['an approval', pinned('db'), pinned('db', ['1.1.0']), /^install-2: It was approved, so db.v1.1.0 stays/],
    [
      'a channel',
      onChannel('old'),
      onChannel('stable'),
      /^db: The operator was upgraded from db.v1.0.0 to db.v1.2.0/,
    ],
  ])(
    'says that an operator upgraded by %s cannot go back, also after a fix has failed',
    async (_, good, bad, text) => {
      const s = await OperatorScenario.running(good);
      await s.releases.release('bad', [bad]);
      await s.settle();
      const { installed } = s;
      await s.releases.fix('fix', [bad, painted('web', 'blue')], ['bad']);
      const leftovers = leftoversOf(await s.releases.rollBack('good', ['bad', 'fix']));
      expect(leftovers).toEqual([expect.stringMatching(text)]);
      expect(leftovers[0]).toContain('An upgraded operator cannot go back');
      await s.settle();
      expect(s.installed).toEqual(installed);
    },
  );

  it('shows OLM no Subscription between the failed revision and its fix', async () => {
    const s = await OperatorScenario.running(onChannel('old'));
    await s.releases.release('bad', [pinned('db', [], { subscription: { channel: 'stabel' } })]);
    const seen = new Set();
    s.cluster.listen(
      ({ object: { kind, spec } }) =>
        kind === 'Subscription' && seen.add(`${spec.channel} ${spec.installPlanApproval}`),
    );
    await s.releases.fix('fix', [pinned('db')], ['bad']);
    expect([...seen]).toEqual(['stable Manual']);
  });

  it('of a first release uninstalls nothing', async () => {
    const s = await OperatorScenario.running();
    const leftovers = leftoversOf(await s.releases.rollBackFirst('good'));
    expect(leftovers.filter((text) => text.includes('never uninstalls an operator'))).toHaveLength(2);
    expect([
      s.installed.length,
      s.olmObjects('Subscription').length,
      s.olmObjects('OperatorGroup').length,
    ]).toEqual([1, 1, 1]);
  });

  it('of a removal subscribes again, and leaves the installing to OLM', async () => {
    const s = await OperatorScenario.running();
    await s.releases.release('bad', [unwanted()]);
    expect(leftoversOf(await s.releases.rollBack('good', ['bad']))).toEqual([
      expect.stringContaining('db.v1.0.0: The operator was uninstalled'),
    ]);
    expect([s.installed, s.subscription.spec.name]).toEqual([[], 'db']);
  });
});
