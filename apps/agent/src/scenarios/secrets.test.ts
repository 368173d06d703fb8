import { beforeEach, describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { KubeError } from '#kube';
import { SECRET_HOLDERS_NAME } from '../templates/secret-holders.js';
import { configMap, crd, INFORM, message, mustHave, object, painted, Scenario } from '../../test/scenario.js';

const SHOWN = { recordDiff: 'InStatus' };
const RECORD = { namespace: 'c1', name: SECRET_HOLDERS_NAME };
const writer = mustHave('writer', [
  configMap('shared', { password: '{{ fromSecret "apps" "vault" "password" | base64dec }}' }),
]);

let s: Scenario;
beforeEach(async () => {
  s = await Scenario.start();
  s.cluster.put(object(KINDS.Secret, 'apps/vault', { data: { password: btoa('hunter2') } }));
});

const allThatLeaves = () => JSON.stringify([s.reports, s.logs, s.cluster.list(KINDS.ConfigurationPolicy)]);

async function diffOf(name: string) {
  const { details } = await s.evaluate('other', [painted(name, 'blue', {}, SHOWN)], { waiting: true });
  return details[0].diffs[0].diff;
}

describe('a secret that one policy wrote into a ConfigMap', () => {
  beforeEach(async () => {
    await s.evaluate('writer', [writer]);
    expect(s.live('shared').data.password).toBe('hunter2');
  });

  it.each([
    ['at once', async () => undefined],
    ['after a restart', () => s.restart()],
    ['once the writer is removed and the agent restarted', () => s.remove('writer').then(() => s.restart())],
    [
      'if an agent that kept no record wrote it',
      () => s.cluster.delete(KINDS.ConfigMap, RECORD) && s.restart(),
    ],
  ])("is masked in another policy's diff %s, and other objects are not", async (_, meanwhile) => {
    await meanwhile();
    expect(await diffOf('shared')).toMatch(/password: .\*\*\*/);
    await s.paint('plain', 'red');
    expect(await diffOf('plain')).toContain('colour: red');
    expect(allThatLeaves()).not.toContain('hunter2');
  });

  it('stays secret when a second template copies it, and a third shows the copy', async () => {
    const copy = configMap('copy', { password: '{{ fromConfigMap "apps" "shared" "password" | upper }}' });
    await s.evaluate('copier', [mustHave('copier', [copy], {}, SHOWN)], { waiting: true });
    await s.evaluate('copier', [mustHave('copier', [copy], {}, SHOWN)]);
    expect(s.live('copy').data.password).toBe('HUNTER2');
    expect(await diffOf('copy')).toMatch(/password: .\*\*\*/);
    expect(allThatLeaves()).not.toMatch(/hunter2/i);
  });

  const dump = { customMessage: { compliant: '{{ .Policy.status.relatedObjects }}' } };
  const failing = '{{ fromConfigMap "apps" "shared" "password" | fail }}';
  const search = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'apps' } };
  it.each([
    ['a logged diff', painted('shared', 'blue', {}, { recordDiff: 'Log' })],
    ['a custom message', mustHave('other', [configMap('shared', {})], dump)],
    ['the custom message of a search', mustHave('other', [search], dump)],
    ['a template error', painted('other', failing)],
    ['an error about .Object', painted('shared', '{{ fail .Object.data.password }}')],
  ])('is not in %s', async (_, template) => {
    expect(message(await s.evaluate('other', [template], INFORM))).toBeDefined();
    expect(allThatLeaves()).not.toContain('hunter2');
  });
});

it.each([
  ['apps/v1', 'Deployment', { kind: 'Deployment', name: 'web' }],
  ['apps/v1', 'Deployment', { kind: 'ReplicaSet', name: 'web-5d9c7b' }],
  ['batch/v1', 'CronJob', { kind: 'Job', name: 'web-29012345' }],
])('masks what a controller copied from a %s %s, by its owner %j', async (apiVersion, kind, owner) => {
  s.cluster.put(crd(apiVersion.split('/')[0], kind).definition);
  const spec = { password: '{{ fromSecret "apps" "vault" "password" | base64dec }}' };
  const report = await s.evaluate('writer', [
    mustHave('writer', [object({ apiVersion, kind }, 'apps/web', { spec })]),
  ]);
  expect(report.compliant).toBe('Compliant');
  const made = (name, by, password) =>
    object(KINDS.ConfigMap, `apps/${name}`, {
      metadata: { ownerReferences: [{ apiVersion, ...by }] },
      data: { password },
    });
  s.cluster.put(made('copy', owner, 'hunter2'));
  s.cluster.put(made('stranger', { ...owner, name: `other-${owner.name}` }, 'public'));
  expect(await diffOf('copy')).toMatch(/password: .\*\*\*/);
  expect(await diffOf('stranger')).toContain('password: public');
  expect(allThatLeaves()).not.toContain('hunter2');
});

it('writes no secret before its holder is on record', async () => {
  s.cluster.intercept = ({ verb, name }) => {
    if (verb === 'create' && name === RECORD.name) throw new KubeError('no answer', 500, 'InternalError');
  };
  s.assign('writer', [writer]);
  await s.wait();
  expect(s.live('shared')).toBeUndefined();
  s.cluster.intercept = undefined;
  await s.wait();
  expect(s.live('shared')).toBeDefined();
});

it('goes on enforcing, masks every diff and says why, if the record may not be read', async () => {
  s.forbid(({ name }) => name === RECORD.name);
  expect((await s.evaluate('writer', [writer])).compliant).toBe('Compliant');
  await s.paint('plain', 'red');
  expect(await diffOf('plain')).toContain('*** (before)');
  expect(s.logs.join()).toContain(`get and update ConfigMap c1/${RECORD.name}`);
});
