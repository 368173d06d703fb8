import { describe, expect, it } from 'vitest';
import { KINDS, OLM_KINDS } from '#api';
import { onChannel, OperatorScenario, pinned, SUCCEEDED, unwanted } from '../../test/operator-scenario.js';
import { message, mustHave, object, PRUNING } from '../../test/scenario.js';

const crdsOf = ({ cluster }) =>
  cluster.list(KINDS.CustomResourceDefinition).filter(({ metadata }) => metadata.name.startsWith('things.'));

describe('an operator goes', () => {
  it.each([
    [{}, [0, 0, 0, 1]],
    [{ customResourceDefinitions: 'Delete' }, [0, 0, 0, 0]],
    [{ operatorGroups: 'Keep' }, [1, 0, 0, 1]],
    [{ clusterServiceVersions: 'Keep' }, [1, 0, 1, 1]],
    [{ subscriptions: 'Keep' }, [1, 1, 0, 1]],
  ])('by mustnothave, as far as %j says', async (removalBehavior, counts) => {
    const s = await OperatorScenario.running();
    expect(await s.evaluate('db', [unwanted({ removalBehavior })])).toMatchObject(SUCCEEDED);
    const left = [s.olmObjects('OperatorGroup'), s.olmObjects('Subscription'), s.installed, crdsOf(s)];
    expect(left.map(({ length }) => length)).toEqual(counts);
  });

  it('without a CRD that another installation has, until that has gone too', async () => {
    const s = await OperatorScenario.running();
    const labels = { 'operators.coreos.com/db.team': '' };
    const [crd] = crdsOf(s);
    s.cluster.put({ ...crd, metadata: { ...crd.metadata, labels: { ...crd.metadata.labels, ...labels } } });
    s.cluster.put(object(KINDS.Namespace, 'team'));
    const other = s.cluster.put(
      object(OLM_KINDS.ClusterServiceVersion, 'team/db.v1.0.0', { metadata: { labels } }),
    );
    const report = await s.evaluate('db', [
      unwanted({ removalBehavior: { customResourceDefinitions: 'Delete' } }),
    ]);
    expect(report).toMatchObject(SUCCEEDED);
    expect(message(report)).toContain('another installed operator has are kept (things.db.example.com)');
    expect([s.installed, crdsOf(s).length]).toEqual([[], 1]);
    s.cluster.delete(OLM_KINDS.ClusterServiceVersion, other.metadata);
    await s.wait();
    expect(crdsOf(s)).toEqual([]);
  });

  it('and comes back at an earlier version, though the old plans are still there', async () => {
    const s = await OperatorScenario.running(pinned('db', ['1.1.0']));
    await s.evaluate('db', [pinned('db')]);
    await s.settle();
    expect(message(s.report('db'))).toMatch(
      /^NonCompliant; ClusterServiceVersion \(db.v1.1.0\) is not an approved version; /,
    );
    await s.evaluate('db', [unwanted()]);
    await s.evaluate('db', [pinned('db')]);
    await s.settle();
    expect(s.installed).toEqual(['db.v1.0.0']);
    expect(s.report('db')).toMatchObject(SUCCEEDED);
  });

  it('not with its policy', async () => {
    const s = await OperatorScenario.running();
    await s.remove('db');
    expect([s.installed, s.subscription.spec.name, s.cluster.list(KINDS.OperatorPolicy)]).toEqual([
      ['db.v1.0.0'],
      'db',
      [],
    ]);
  });

  it('not with a template that prunes, when an OperatorPolicy takes its place', async () => {
    const { namespace, ...spec } = onChannel('old').objectDefinition.spec.subscription;
    const objects = [
      object(OLM_KINDS.OperatorGroup, 'ops/own'),
      object(OLM_KINDS.Subscription, 'ops/db', { spec }),
    ];
    const s = await OperatorScenario.start();
    s.cluster.put(object(KINDS.Namespace, namespace));
    await s.evaluate('db', [mustHave('by-hand', objects, PRUNING)]);
    await s.settle();
    const uids = () => [...s.olmObjects('OperatorGroup'), s.subscription].map(({ metadata }) => metadata.uid);
    const before = uids();
    await s.evaluate('db', [onChannel('old')]);
    await s.settle();
    expect([uids(), s.template('by-hand')]).toEqual([before, undefined]);
  });
});
