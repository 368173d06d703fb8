import { beforeEach, describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { configMap, INFORM, message, mustHave, object, painted, Scenario } from '../../test/scenario.js';

let s: Scenario;
beforeEach(async () => {
  s = await Scenario.start();
});

const writes = () => s.logs.filter((line) => line.includes('"enforced"')).length;

/** Undoes each repair `afterMs` later, and gives the verdicts that were reported meanwhile. */
async function fight({ afterMs, forMs }) {
  const from = s.reports.length;
  for (let spentMs = 0; spentMs < forMs; spentMs += afterMs) {
    await s.wait(afterMs);
    if (s.colour('web') === 'blue') await s.paint('web', 'red');
  }
  return s.reports.slice(from).map(({ compliant }) => compliant);
}

describe('a fight', () => {
  it.each([100, 5000, 20_000])(
    'with a client that takes %i ms is NonCompliant until it ends',
    async (afterMs) => {
      await s.evaluate('web', [painted('web', 'blue')]);
      await fight({ afterMs, forMs: 3 * afterMs });
      expect(message(s.report('web'))).toMatch(/^NonCompliant; .*the repairs are undone by/);

      const before = writes();
      expect(await fight({ afterMs, forMs: 120_000 })).not.toContain('Compliant');
      expect(writes() - before).toBeGreaterThanOrEqual(6);
      expect(writes() - before).toBeLessThanOrEqual(24);

      await s.wait(60_000);
      expect([s.report('web').compliant, s.colour('web')]).toEqual(['Compliant', 'blue']);
    },
  );

  it('is not seen in two edits, or in many that are far apart', async () => {
    await s.evaluate('web', [painted('web', 'blue')]);
    const verdicts = [
      ...(await fight({ afterMs: 100, forMs: 200 })),
      ...(await fight({ afterMs: 31_000, forMs: 300_000 })),
    ];
    expect(new Set(verdicts)).toEqual(new Set(['Compliant']));
  });

  it('between policies is reported by both, each naming the other', async () => {
    s.assign('one', [mustHave('first', [configMap('web', { colour: 'blue' })])]);
    await s.wait(1000);
    s.assign('two', [mustHave('second', [configMap('web', { colour: 'red' })])]);
    await s.wait(5000);
    const from = s.reports.length;
    await s.wait();
    expect(s.reports.slice(from).map(({ compliant }) => compliant)).not.toContain('Compliant');
    expect(message(s.report('one'))).toContain('undone by policy team.two (template second)');
    expect(message(s.report('two'))).toContain('undone by policy team.one (template first)');
  });

  it('holds back no repair of another object, and is not forgotten under a new stamp', async () => {
    const templates = [mustHave('web', [configMap('web'), configMap('other')])];
    await s.evaluate('web', templates);
    await fight({ afterMs: 100, forMs: 20_000 });
    await s.paint('other', 'red');
    expect([s.colour('web'), s.colour('other')]).toEqual(['red', 'blue']);
    expect((await s.evaluate('web', templates)).compliant).toBe('NonCompliant');
  });

  it('is not started by content that is new at each rendering', async () => {
    const templates = [painted('web', '{{ randAlpha 20 }}')];
    await s.evaluate('web', templates);
    for (let turn = 0; turn < 8; turn++) await s.paint('web', 'red');
    await s.wait();
    const before = writes();
    await s.wait();
    expect([s.report('web').compliant, writes()]).toEqual(['Compliant', before]);
  });
});

describe('an edit of arguments', () => {
  const POD = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true };
  const running = (...args) => [
    mustHave('web', [object(POD, 'apps/web', { spec: { containers: [{ name: 'a', args }] } })]),
  ];
  const args = () => s.cluster.get(POD, { namespace: 'apps', name: 'web' }).spec.containers[0].args;

  it('is previewed as a replacement, and made one, whatever was previewed in between', async () => {
    await s.evaluate('web', running('--port', '80', '--debug'));
    expect((await s.evaluate('web', running('--port', '80'), { waiting: true })).compliant).toBe(
      'NonCompliant',
    );
    await s.evaluate('web', running('--debug'), { waiting: true });
    await s.restart();
    await s.evaluate('web', running('--port', '81'));
    expect(args()).toEqual(['--port', '81']);
  });

  it('that only asks for less is Compliant under inform', async () => {
    await s.evaluate('web', running('--port', '80', '--debug'));
    expect((await s.evaluate('web', running('--debug'), INFORM)).compliant).toBe('Compliant');
  });

  it('leaves no digest of a secret in the status', async () => {
    s.cluster.put(object(KINDS.Secret, 'apps/vault', { data: { key: 'aGk=' } }));
    const secret = '{{ fromSecret "apps" "vault" "key" }}';
    await s.evaluate('web', running(secret, 'old'));
    await s.evaluate('web', running(secret, 'new'));
    expect([args(), s.template('web').status.precedents]).toEqual([['aGk=', 'new'], undefined]);
  });
});
