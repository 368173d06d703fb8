import { beforeEach, describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { isChange, objectKeyOf } from '#protocol';
import { configMap, crd, mustHave, needs, object, painted, pruning, Scenario } from '../../test/scenario.js';

let s: Scenario;
beforeEach(async () => {
  s = await Scenario.start();
});

const GUARD = { remediationAction: 'informOnly' };
const SHOWN = { recordDiff: 'InStatus' };
const outline = (forecasts) =>
  forecasts.map(({ effect, object, template }) => `${effect} ${object?.name ?? template ?? ''}`.trim());
const previewOf = (name = 'web') => s.report(name).preview?.forecasts;

describe.each(['Inform', 'Preview'])('under %s', (mode) => {
  /** Shows the cluster a revision that has to wait, and resolves to its forecasts. */
  async function preview(templates: object[], terms = {}, name = 'web') {
    if (mode === 'Inform') s.assign(name, templates, { ...terms, waiting: true });
    else s.offerNext(name, templates, terms);
    await s.wait();
    return previewOf(name);
  }

  /** The same, having checked that the wait wrote nothing and that the release wrote just what was foretold. */
  async function previewThenRelease(templates: object[], terms = {}) {
    const changed = new Set();
    const end = s.cluster.listen(
      ({ object }) => object.metadata.namespace !== 'c1' && changed.add(object.metadata.name),
    );
    const forecasts = await preview(templates, terms);
    expect([...changed]).toEqual([]);
    s.assign('web', templates, terms);
    await s.wait();
    end();
    const writes = forecasts.filter((each) => isChange(each) && each.effect !== 'Drop');
    expect(writes.map(({ object }) => object.name).sort()).toEqual([...changed].sort());
    expect(previewOf()).toBeUndefined();
    return forecasts;
  }

  it('tells a creation, with its content, from an update and a recreation', async () => {
    await s.evaluate('web', [painted('a', 'red'), painted('b', 'red'), painted('same', 'red')]);
    const forecasts = await previewThenRelease([
      painted('a', 'blue'),
      painted('b', 'blue', {}, { recreateOption: 'Always', ...SHOWN }),
      painted('same', 'red'),
      painted('new', 'green'),
    ]);
    expect(forecasts).toMatchObject([
      { effect: 'Recreate', template: 'b', diff: expect.stringMatching(/- +colour: red\n\+ +colour: blue/) },
      { effect: 'Update', template: 'a', diff: expect.stringContaining('redacted'), fields: ['data.colour'] },
      { effect: 'Create', template: 'new', diff: expect.stringMatching(/\+ +colour: green/) },
    ]);
  });

  it('has the writes that only follow from those of another template, or of an earlier tier', async () => {
    const mirror = mustHave('mirror', [
      configMap('mirror', { colour: '{{ fromConfigMap "apps" "source" "colour" }}' }),
    ]);
    const everywhere = mustHave('everywhere', [object(KINDS.ConfigMap, 'marker')], {
      namespaceSelector: { include: ['team-*'] },
    });
    await s.evaluate('web', [painted('source', 'red'), mirror]);
    const team = mustHave('team', [object(KINDS.Namespace, 'team-a')]);
    const forecasts = await previewThenRelease([
      mirror,
      painted('source', 'blue'),
      team,
      { ...everywhere, executionTier: 1 },
    ]);
    expect(outline(forecasts)).toEqual(['Update source', 'Update mirror', 'Create team-a', 'Create marker']);
  });

  it('has what would be pruned, and not what moves, is reserved, is gone, or was there before', async () => {
    await s.paint('found', 'blue');
    await s.evaluate('web', [
      pruning('kept', ['staying', 'dropped', 'found', 'reserved']),
      pruning('old', ['moving', 'orphan']),
    ]);
    const reserved = [
      objectKeyOf({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'apps', name: 'reserved' }),
    ];
    const forecasts = await previewThenRelease([pruning('kept', ['staying']), pruning('new', ['moving'])], {
      reserved,
    });
    expect(outline(forecasts)).toEqual([
      'Prune dropped',
      'Prune orphan',
      'Drop old',
      'Stays found',
      'Stays reserved',
    ]);
  });

  it('has no prune where the new revision stops pruning', async () => {
    await s.evaluate('web', [pruning('web', ['web'])]);
    const forecasts = await previewThenRelease([pruning('web', [], { pruneObjectBehavior: 'None' })]);
    expect(outline(forecasts)).toEqual(['Stays web']);
  });

  it("has a staged removal's deletions", async () => {
    await s.evaluate('web', [pruning('web', ['a', 'b'])]);
    expect(outline(await previewThenRelease([]))).toEqual(['Prune a', 'Prune b', 'Drop web']);
  });

  it('follows what other policies want of an object that it would prune', async () => {
    await s.evaluate('web', [pruning('web', ['shared'])]);
    await s.evaluate('other', [pruning('other', ['shared'], { pruneObjectBehavior: 'DeleteAll' })]);
    expect(outline(await preview([pruning('web', [])]))).toEqual(['Stays shared']);
    await preview([pruning('other', [])], {}, 'other');
    expect(outline(previewOf())).toEqual(['Unknown shared']);
    await s.evaluate('other', [pruning('other', [])]);
    await s.wait();
    expect(outline(previewOf())).toEqual(['Prune shared']);
  });

  it('has a prune, whatever is reserved against another policy', async () => {
    await s.evaluate('web', [pruning('web', ['web'])]);
    await s.evaluate('other', [], { reserved: ['/ConfigMap/apps/web'] });
    expect(outline(await preview([pruning('web', [])]))).toEqual(['Prune web']);
  });

  it('says what musthave would leave behind, also after a restart', async () => {
    const web = (data, items) => [mustHave('web', [{ ...configMap('web', data), items }], {}, SHOWN)];
    await s.evaluate(
      'web',
      web({ colour: 'red', size: 'big' }, [{ name: 'ops', verbs: ['get', 'delete'] }, { name: 'all' }]),
    );
    await preview(web({ colour: 'red' }, [{ name: 'ops', verbs: ['get'] }]));
    await s.restart();
    await s.wait();
    expect(previewOf()).toMatchObject([
      {
        effect: 'Stays',
        fields: ['data.size', 'items[ops].verbs[]', 'items[all]'],
        diff: expect.stringContaining('"delete"'),
      },
    ]);
  });

  it('lists a guard apart, and only if it would still fail after the writes', async () => {
    await s.evaluate('web', [painted('web', 'red')]);
    const forecasts = await previewThenRelease([
      mustHave('met', [configMap('web')], GUARD),
      painted('web', 'blue'),
      painted('unmet', 'blue', GUARD),
    ]);
    expect(outline(forecasts)).toEqual(['Update web', 'Guard unmet']);
  });

  it('says what it cannot know, until it can', async () => {
    await s.evaluate('web', [painted('web', 'red')]);
    const { definition, resource } = crd('example.com', 'Widget');
    const forecasts = await preview([
      mustHave('crd', [definition]),
      mustHave('widget', [object(resource, 'apps/widget')]),
      { ...painted('later', 'blue'), executionTier: 1 },
      { ...painted('needy', 'blue'), extraDependencies: needs('team.base') },
    ]);
    expect(outline(forecasts)).toEqual([
      'Unknown widget',
      'Unknown needy',
      'Unknown later',
      'Drop web',
      'Create widgets.example.com',
    ]);
    await s.evaluate('base', [painted('base', 'blue')]);
    await s.wait();
    expect(outline(previewOf())).toContain('Create needy');
  });

  it('says that a write would be refused, until it would not', async () => {
    await s.evaluate('web', []);
    s.forbid(
      ({ verb, kind, namespace }) => /create|dry/i.test(verb) && kind === 'ConfigMap' && namespace === 'apps',
    );
    expect(await preview([painted('web', 'red')])).toMatchObject([
      { effect: 'Fails', reason: expect.stringContaining('forbidden') },
    ]);
    s.forbid(() => false);
    await s.wait(400_000);
    expect(outline(previewOf())).toEqual(['Create web']);
  });

  it('shows no secret, even one that only the release would write', async () => {
    const secret = (name, password) => object(KINDS.Secret, `apps/${name}`, { stringData: { password } });
    s.cluster.put(object(KINDS.Secret, 'apps/source', { data: { password: btoa('hunter2') } }));
    await s.evaluate('web', [mustHave('own', [{ ...secret('old', 'swordfish') }], {}, SHOWN)]);
    const copied = configMap('copy', { password: '{{ fromSecret "apps" "source" "password" | base64dec }}' });
    const forecasts = await preview([
      mustHave('own', [object(KINDS.Secret, 'apps/old'), secret('new', 'letmein')], {}, SHOWN),
      mustHave('copy', [copied], {}, SHOWN),
      mustHave(
        'reader',
        [configMap('again', { password: '{{ fromConfigMap "apps" "copy" "password" }}' })],
        {},
        SHOWN,
      ),
    ]);
    expect(outline(forecasts)).toEqual(['Create new', 'Create copy', 'Create again', 'Stays old']);
    for (const text of ['hunter2', 'swordfish', 'letmein'].flatMap((plain) => [plain, btoa(plain)]))
      expect(JSON.stringify([s.reports, s.logs])).not.toContain(text);
  });

  it('says so when it is cut short, and keeps the deletions', async () => {
    await s.evaluate('web', [pruning('web', ['old'])]);
    const names = Array.from({ length: 320 }, (_, index) => `${'long-'.repeat(10)}${index}`);
    const forecasts = await preview([pruning('web', names)]);
    expect(outline(forecasts.slice(0, 2))).toEqual(['Unknown', 'Prune old']);
    expect(forecasts[0].reason).toContain(`Not listed: ${names.length + 2 - forecasts.length} more changes`);
    expect(JSON.stringify(forecasts).length).toBeLessThan(66 * 1024);
  });

  it('follows the cluster, and makes no request while that is still', async () => {
    await s.evaluate('web', [painted('web', 'red')]);
    expect(outline(await preview([painted('web', 'red'), painted('new', 'blue')]))).toEqual(['Create new']);
    await s.paint('new', 'blue');
    await s.wait();
    expect(previewOf()).toEqual([]);
    const requests = [];
    s.cluster.intercept = (request) => void (request.kind === 'ConfigMap' && requests.push(request));
    const reports = s.reports.length;
    await s.wait(3_600_000);
    expect([requests, s.reports.length]).toEqual([[], reports]);
  });
});

it('leaves a template that informs by its own action out of a waiting policy that has none', async () => {
  const templates = [
    painted('a', 'red', { remediationAction: 'enforce' }),
    painted('b', 'red', { remediationAction: 'inform' }),
  ];
  await s.evaluate('web', templates, { waiting: true, onRelease: {} });
  expect(outline(previewOf())).toEqual(['Create a', 'Guard b']);
});

describe('beside a next revision', () => {
  beforeEach(async () => {
    await s.evaluate('web', [pruning('web', ['web'])]);
    s.offerNext('web', [painted('web', 'green')]);
    await s.wait();
  });

  it('repairs drift by the released revision, and reports on that as before', async () => {
    expect(s.reports.map(({ rolloutStatus, breaks }) => [rolloutStatus, breaks])).toEqual([
      ['Succeeded', undefined],
      ['Succeeded', undefined],
    ]);
    expect(await s.repairs()).toBe(true);
    expect(outline(previewOf())).toEqual(['Update web']);
  });

  it.each([
    ['a restart', () => undefined],
    [
      'a reinstall',
      () =>
        [s.localCopy('web'), s.template('web')].forEach((record) =>
          s.cluster.delete(record, record.metadata),
        ),
    ],
  ])('goes on with both after %s', async (_, happen) => {
    s.agent.kill();
    happen();
    await s.paint('web', 'red');
    await s.restart();
    await s.wait();
    expect([s.colour('web'), outline(previewOf())]).toEqual(['blue', ['Update web']]);
  });

  it('stays Succeeded when the cluster does not answer the preview', async () => {
    s.cluster.intercept = ({ name }) => {
      if (name === 'silent') throw new Error('timed out');
    };
    s.offerNext('web', [painted('silent', 'green')]);
    await s.wait();
    expect(s.report('web')).toMatchObject({ rolloutStatus: 'Succeeded', breaks: undefined });
    expect(outline(previewOf())).toEqual(['Unknown']);
    expect(await s.repairs()).toBe(true);
  });

  it('drops the preview when the hub takes that revision back', async () => {
    s.amend('web', { next: undefined });
    await s.wait();
    expect(previewOf()).toBeUndefined();
  });
});

it('names the field in which a policy that only informs is violated', async () => {
  await s.paint('web', 'red');
  const { details } = await s.evaluate('web', [painted('web', 'blue')], {
    spec: { remediationAction: 'inform' },
  });
  expect(details[0].diffs).toMatchObject([{ object: { name: 'web' }, fields: ['data.colour'] }]);
});
