import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { binding, object, perGroup, policy } from '../../../test/support/builders.js';
import { beside, CONSTRAINT, DEADLINE, edited, ON_DB, onOcm, renamed } from '../test/ocm-fleet.js';
import { Stage, web } from '../test/stage.js';

describe('an inform copy', () => {
  const dependencies = [ON_DB];
  const harmful = [
    ['renames a template that prunes', renamed],
    ['has a constraint', (root) => beside(root, CONSTRAINT)],
    ['can go Pending', (root) => edited(root, (_, __, spec) => (spec.dependencies = dependencies))],
  ];

  it.each(harmful)('that %s is kept from a cluster whose agent is unknown', async (_, edit) => {
    const stage = new Stage();
    await stage.apply(web('v1', { rolloutStrategy: { type: 'All' } }));
    await stage.apply(edit(web('v2')));
    expect(stage.holds).toEqual(['Release v2', 'Release v1']);
    await stage.report('prod');
    expect(stage.holds).toEqual(['Release v2', 'Wait v2']);
  });

  it.each(harmful)('that %s does not recall a silent cluster, and the halt says so', async (_, edit) => {
    const { stage } = await onOcm();
    await stage.apply(edit(web('v2', DEADLINE)));
    await stage.wait(62);
    expect(stage.holds).toEqual(['Release v2', 'Release v1']);
    expect(stage.record().message).toContain(
      "The change stays released to canary, where OCM's agent could prune",
    );
    await stage.order({ rollback: { rolloutUID: stage.record().rolloutUID, at: 'now' } });
    expect(stage.holds).toEqual(['Release v1', 'Release v1']);
  });

  it('recalls one where it can do no harm', async () => {
    const { stage } = await onOcm();
    await stage.apply(web('v2', DEADLINE));
    await stage.wait(62);
    expect(stage.holds).toEqual(['Wait v2', 'Release v1']);
  });

  it('does not recall one that has shown that it has the change, though no gate opens for it', async () => {
    const { stage, canary } = await onOcm();
    const certificates = { objectDefinition: object(KINDS.CertificatePolicy, 'certificates') };
    await stage.apply(beside(web('v2', DEADLINE), certificates));
    await canary.answer();
    await stage.wait(62);
    expect(stage.record().reason).toBe('Halted');
    expect(stage.holds).toEqual(['Release v2', 'Release v1']);
  });

  it('is kept from a cluster where its verdict could have another policy pruned', async () => {
    const { stage } = await onOcm();
    const onWeb = [{ ...dependencies[0], name: 'web' }];
    const app = web('v1', { dependencies: onWeb }, 'app');
    await stage.apply(app, binding(app, 'fleet'));
    await stage.apply(web('v2', DEADLINE));
    await stage.wait(62);
    expect(stage.holds).toEqual(['Release v2', 'Release v1']);
  });

  it('of a new policy with a constraint reaches no cluster before its turn', async () => {
    const { stage } = await onOcm();
    const root = policy('team/labels', [CONSTRAINT], perGroup());
    await stage.apply(root, binding(root, 'fleet'));
    expect(['canary', 'prod'].map((name) => stage.replica(name, 'labels') !== undefined)).toEqual([
      true,
      false,
    ]);
  });

  it('cannot replace an edit by hand where it would prune, and status says so until a revert', async () => {
    const { stage } = await onOcm();
    await stage.apply(renamed(web('v2')));
    const replica = structuredClone(stage.replica('prod'));
    stage.put(edited(replica, ({ spec }) => (spec.severity = 'critical')));
    await stage.wait();
    expect(stage.record().message).toContain('edited by hand stays in force on prod');
    await stage.apply(web('v1'));
    expect(JSON.stringify(stage.replica('prod').spec)).not.toContain('critical');
    expect(stage.record().message).not.toContain('edited by hand');
  });

  it('waits for its turn if it would prune a renamed template', async () => {
    const { stage } = await onOcm();
    await stage.apply(renamed(web('v2', { ...perGroup(), remediationAction: 'inform' })));
    expect(stage.holds).toEqual(['Release v2', 'Release v1']);
  });

  it('is not what an exception gives where it would prune, and status says so', async () => {
    const { stage } = await onOcm();
    await stage.apply(renamed(web('v2')));
    const spec = {
      policies: ['web'],
      clusters: ['prod'],
      action: 'Inform',
      until: '2027-01-01T00:00:00Z',
      reason: 'audit',
    };
    await stage.apply(object(KINDS.PolicyException, 'team/audit', { spec }));
    expect(stage.holds[1]).toBe('Release v1');
    expect(stage.record().message).toContain('The policy is still enforced on prod');
  });
});
