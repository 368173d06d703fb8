import { describe, expect, it } from 'vitest';
import { KINDS, LABELS } from '#api';
import { crd, INFORM, needs, object, painted, pruning, Scenario } from '../../test/scenario.js';

/** As 0.1.0's hub and OCM's deliver. */
const OLD_HUB = { cause: undefined };
const WEB = [pruning('web', ['web'])];

describe('an assignment that is merely gone', () => {
  it('stays in force, across a restart, where the hub would have stated a removal', async () => {
    const s = await Scenario.enforcing();
    const uid = s.uid('web');
    s.drop('web');
    expect(await s.repairs()).toBe(true);
    await s.restart();
    expect(await s.repairs()).toBe(true);
    expect(s.uid('web')).toBe(uid);
    expect(s.logs.join()).toContain('keeping a policy that the hub no longer has');
  });

  it('of an older hub is no longer enforced, deletes nothing, and is taken up again when it is back', async () => {
    const s = await Scenario.enforcing(OLD_HUB);
    await s.evaluate('dependent', [], {
      ...OLD_HUB,
      spec: { dependencies: needs('team.web'), 'policy-templates': [painted('d', 'blue')] },
    });
    s.drop('web');
    await s.wait(0);
    expect(await s.repairs()).toBe(false);
    expect(s.report('dependent').compliant).toBe('Pending');
    s.agent.cut = true;
    await s.restart();
    expect(await s.repairs()).toBe(false);
    expect(s.colour('web')).toBe('red');
    s.agent.cut = false;

    await s.evaluate('web', WEB, OLD_HUB);
    expect(s.colour('web')).toBe('blue');
    await s.evaluate('web', [], OLD_HUB);
    expect(s.live('web')).toBeUndefined();
  });

  it("of an older hub leaves another controller's templates, informing", async () => {
    const s = await Scenario.start();
    const audit = crd('foreign.example', 'Audit', { [LABELS.policyType]: 'template' });
    const constraint = crd('constraints.gatekeeper.sh', 'Labels', {}, 'Cluster');
    for (const { definition } of [audit, constraint]) s.cluster.put(definition);
    const templates = [audit, constraint].map(({ resource }) => ({
      objectDefinition: object(resource, resource.plural),
    }));
    const specs = () => [audit, constraint].map(({ resource }) => s.cluster.list(resource)[0]?.spec);
    await s.evaluate('foreign', templates, OLD_HUB);
    s.drop('foreign');
    await s.wait();
    expect(specs()).toEqual([{ remediationAction: 'inform' }, { enforcementAction: 'warn' }]);
    await s.evaluate('foreign', templates, OLD_HUB);
    expect(specs()).toEqual([{ remediationAction: 'enforce' }, { enforcementAction: 'deny' }]);
  });

  it('of an older hub gives up its template names, and no right to prune with them', async () => {
    const s = await Scenario.enforcing(OLD_HUB);
    s.drop('web');
    const report = await s.evaluate('successor', [pruning('web', ['other'])], OLD_HUB);
    await s.wait();
    expect([report.compliant, s.colour('web'), s.colour('other')]).toEqual(['Compliant', 'blue', 'blue']);
  });

  it.each([{}, OLD_HUB])('ends, pruning nothing, when its local copy is deleted too (%j)', async (terms) => {
    const s = await Scenario.enforcing(terms);
    s.drop('web');
    await s.wait();
    s.cluster.delete(KINDS.Policy, s.localCopy('web').metadata);
    await s.wait();
    expect([s.template('web'), s.localCopy('web'), s.colour('web')]).toEqual([undefined, undefined, 'blue']);
    expect(await s.repairs()).toBe(false);
  });

  it.each([{}, OLD_HUB])('changes nothing if it is put back (%j)', async (terms) => {
    const s = await Scenario.enforcing(terms);
    const uid = s.uid('web');
    s.drop('web');
    await s.wait(1000);
    await s.evaluate('web', WEB, terms);
    expect([await s.repairs(), s.uid('web')]).toEqual([true, uid]);
  });
});

describe('an agent that is cut off', () => {
  it('goes on enforcing, restarted too, and prunes only once it hears the removal', async () => {
    const s = await Scenario.enforcing();
    const uid = s.uid('web');
    s.agent.cut = true;
    s.stateRemoval('web');
    expect(await s.repairs()).toBe(true);
    await s.restart();
    expect([await s.repairs(), s.uid('web')]).toEqual([true, uid]);
    s.agent.cut = false;
    await s.wait();
    expect(s.live('web')).toBeUndefined();
  });

  it('does not enforce a release that was taken back meanwhile', async () => {
    const s = await Scenario.enforcing();
    s.agent.cut = true;
    const next = [pruning('web', ['web', 'failed-change'])];
    s.assign('web', next);
    // Other news in between gives the agent time to act on the release.
    for (let turn = 0; turn < 50; turn++) s.assign('noise', [], INFORM);
    const stamp = s.assign('web', next, { waiting: true });
    s.agent.cut = false;
    await s.reportOn('web', stamp);
    expect(s.live('failed-change')).toBeUndefined();
  });
});

describe('an assignment that was edited by hand', () => {
  const next = [pruning('web', ['early'])];

  it.each(['Edited', 'Unsealed'])(
    'is not enforced when it arrives %s, also after a restart',
    async (integrity) => {
      const s = await Scenario.enforcing();
      const stamp = s.assign('web', next, { waiting: true });
      await s.wait(0);
      s.assign('web', next, { stamp, integrity });
      await s.wait();
      await s.restart();
      await s.wait();
      expect([s.colour('web'), s.colour('early'), s.report('web').rolloutStatus]).toEqual([
        'blue',
        undefined,
        'ToApply',
      ]);
      expect(s.logs.join()).toContain('edited by hand');
      await s.evaluate('web', next);
      expect([s.colour('web'), s.colour('early')]).toEqual([undefined, 'blue']);
    },
  );

  it('is not enforced by an agent that never saw it whole', async () => {
    const s = await Scenario.start();
    s.assign('web', next, { integrity: 'Edited' });
    await s.wait();
    expect([s.live('early'), s.localCopy('web'), s.report('web')]).toEqual([undefined, undefined, undefined]);
  });

  it('prunes nothing, and leaves the last sound one in force', async () => {
    const s = await Scenario.enforcing();
    const uid = s.uid('web');
    s.assign('web', [], { integrity: 'Edited' });
    expect(await s.repairs()).toBe(true);
    s.amend('web', { order: { to: 'Remove', prune: true } }, 'Edited');
    expect([await s.repairs(), s.uid('web')]).toEqual([true, uid]);
  });

  it('is told from one that a hub with no seals has made anew', async () => {
    const s = await Scenario.enforcing();
    s.drop('web');
    await s.evaluate('web', next, { ...OLD_HUB, integrity: 'Unsealed' });
    expect(s.colour('early')).toBe('blue');
  });
});
