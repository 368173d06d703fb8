import { describe, expect, it } from 'vitest';
import { KubeError } from '#kube';
import { MemoryCluster } from '../stand-ins/index.js';
import { painted, Scenario, soak } from '../../test/scenario.js';

const seconds = (s: Scenario, proven: boolean, from = 1) =>
  s.renewals.filter((each) => each.proven === proven && each.second >= from).map(({ second }) => second);
const now = (s: Scenario) => s.clock.monotonic() / 1000;

describe('a renewal', () => {
  it('is proven every period, after a soak and after an outage, and at no other time', async () => {
    const s = await Scenario.enforcing(soak('12s'));
    await s.wait(150_000);
    s.agent.cut = true;
    s.agent.cut = false;
    await s.wait(1000);
    expect([seconds(s, true), seconds(s, false)]).toEqual([[13, 14, 16, 20, 80, 140, 150], []]);
  });

  it('is all that an idle agent writes, once a soaked policy is gone too', async () => {
    const s = await Scenario.enforcing();
    await s.evaluate('soaked', [painted('soaked', 'blue')], soak('1s'));
    await s.wait(10_000);
    await s.remove('soaked');
    const [reports, renewals] = [s.reports.length, s.renewals.length];
    await s.wait(600_000);
    expect([s.reports.length - reports, s.renewals.length - renewals]).toEqual([0, 10]);
  });

  it("has no proof while the agent's own cluster is down, and gets one when it is back", async () => {
    const s = await Scenario.enforcing(soak('12s'));
    await s.wait(5000);
    s.cluster.down = true;
    await s.wait(195_000);
    expect(seconds(s, true)).toEqual([]);
    expect(seconds(s, false)).toHaveLength(3);
    s.cluster.down = false;
    await s.wait(5000);
    expect(seconds(s, true)).toHaveLength(1);
  });

  it('is not made at all without proof, while a hub that would take it for one awaits it', async () => {
    const s = await Scenario.enforcing({ ...soak('12s'), cause: undefined });
    await s.wait(5000);
    s.cluster.down = true;
    await s.wait(300_000);
    expect(s.renewals.filter(({ second }) => second > 5)).toEqual([]);
  });

  it('follows the bad news, when a break during the soak showed in no watch', async () => {
    const s = await Scenario.enforcing(soak('12s'));
    const heldAtProof = [];
    await s.wait(5000);
    s.hub.onRenewal = () => heldAtProof.push(s.report('web').rolloutStatus);
    s.cluster.silent = true;
    s.forbid(({ kind }) => kind === 'ConfigMap');
    await s.wait(30_000);
    expect(heldAtProof).not.toContain('Succeeded');
    expect(s.report('web')).toMatchObject({ rolloutStatus: 'Failed', breaks: 1 });
  });

  it("has no proof while a policy's objects cannot be read, until the hub has been told so", async () => {
    const s = await Scenario.enforcing(soak('12s'));
    await s.wait(5000);
    s.cluster.intercept = ({ kind }) => {
      if (kind === 'ConfigMap') throw new KubeError('no answer', 500, 'InternalError');
    };
    await s.wait(20_000);
    expect([s.report('web').rolloutStatus, seconds(s, true)]).toEqual(['Succeeded', []]);
    await s.wait(10_000);
    expect(s.report('web').rolloutStatus).toBe('Progressing');
    expect(seconds(s, true)).toHaveLength(1);
  });

  it('has no proof after a restart until each success has been found again', async () => {
    const s = await Scenario.enforcing();
    await s.wait(5000);
    let resume;
    const stalled = new Promise((resolve) => (resume = resolve));
    s.cluster.intercept = ({ kind }) => (kind === 'ConfigMap' ? stalled : undefined);
    await s.restart();
    await s.wait();
    expect(seconds(s, true)).toEqual([]);
    resume();
    await s.wait(0);
    expect(seconds(s, true)).toEqual([now(s)]);
  });
});

describe('of two agents under one name', () => {
  async function pair(where: 'another' | 'the same') {
    const first = await Scenario.enforcing();
    const cluster = where === 'another' ? new MemoryCluster('other') : first.cluster;
    const second = await Scenario.start({ clock: first.clock, hub: first.hub, cluster });
    await first.wait(200_000);
    return { first, second };
  }

  it.each(['another', 'the same'])(
    'the newcomer on %s cluster stands back, and both say so',
    async (where) => {
      const { first, second } = await pair(where);
      expect([first, second].map(({ agent }) => agent.readings)).toMatchObject([
        {
          seat: 'Held',
          conflict: expect.stringMatching(/second agent runs as c1.*other one stands back/),
        },
        {
          seat: 'Yielded',
          conflict: expect.stringMatching(/second agent runs as c1.*This one stands back/),
        },
      ]);
      for (const { logs } of [first, second])
        expect(logs.join()).toContain('two agents run under one cluster name');

      await first.evaluate('next', [painted('next', 'blue')]);
      const reports = first.reports.length;
      await first.wait(600_000);
      expect(first.reports).toHaveLength(reports);
      expect(second.logs.join()).not.toContain('team.next');

      second.agent.kill();
      await first.wait(300_000);
      expect(first.agent.readings.conflict).toBeUndefined();
    },
  );

  it('the newcomer changes nothing on its cluster until the holder has fallen silent', async () => {
    const { first, second } = await pair('another');
    first.agent.kill();
    await first.wait(90_000);
    expect(second.live('web')).toBeUndefined();
    await first.wait(60_000);
    expect([second.colour('web'), second.agent.readings.conflict]).toEqual(['blue', undefined]);
  });

  it('a restart, and a hub restored to before it, make no second one', async () => {
    const s = await Scenario.enforcing();
    const saved = s.hub.sign;
    await s.wait();
    await s.restart();
    expect(s.hub.sign.instance).not.toBe(saved.instance);
    s.hub.sign = saved;
    expect(await s.repairs()).toBe(true);
    expect(s.logs.join()).not.toContain('two agents');
  });
});
