import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../support/polling.js';
import { benchPolicy, peakMebibytes } from '../fleet/rig.js';
import { rollOut } from '../fleet/runs.js';
import { PATIENCE, sum, type GatewayRig } from './rig.js';

export const JOINERS = 200;
export const WAVES = 10;
const IDLE_SECONDS = 60;

/** What is timed on a fleet. Each step prints its figures. */
export class Steps {
  policies = 0;
  /** The cores that each part takes while the fleet is idle, once that has been measured at this size. */
  #idle?: { size: number; cores: Record<string, number> };

  constructor(private readonly rig: GatewayRig) {}

  async hold(count: number) {
    const held = Array.from({ length: count }, () => benchPolicy(`policy-${this.policies++}`, false));
    await this.rig.api.apply(held.map(({ binding }) => binding));
    await rollOut(
      this.rig,
      held.map(({ policy }) => policy),
    );
  }

  /** Until they have every policy. */
  async join(count: number) {
    const { rig } = this;
    const hasAll = async (name: string) => {
      const [{ reported }] = await rig.database.query<{ reported: number }>(
        'SELECT count(summary)::integer AS reported FROM tranche.replicas WHERE cluster >= $1',
        [name],
      );
      return reported === count * this.policies;
    };
    await this.#measure(`${count} more join`, count, async () => {
      await rig.join(count);
      await eventually(() => hasAll(rig.names.at(-count)), PATIENCE);
    });
  }

  async deploy(title: string, staged: boolean) {
    const { policy, binding } = benchPolicy(`policy-${this.policies++}`, staged);
    await this.rig.api.apply([binding]);
    await this.#measure(title, this.rig.names.length, () => rollOut(this.rig, [policy]));
    if (staged) await this.#reportGates();
  }

  async idle() {
    const { rig } = this;
    await rig.rest();
    const writes = await rig.etcdWrites();
    const cores = await this.#spent(() => sleep(IDLE_SECONDS * 1000)).then(({ seconds, cpu }) =>
      mapParts(cpu, (spent) => spent / seconds),
    );
    this.#idle = { size: rig.names.length, cores };
    console.log(`Idle, ${rig.names.length} clusters. Cores: ${listed(cores)}`);
    console.log(`Writes to etcd meanwhile: ${(await rig.etcdWrites()) === writes ? 'none' : 'some'}`);
  }

  async pages() {
    const { hub, api, names } = this.rig;
    const headers = { authorization: `Bearer ${api.token()}` };
    const read = async (path: string) => (await fetch(`${hub.url}/api/v1/${path}`, { headers })).json();
    await this.#measure("The dashboard's fleet page", names.length, async () => {
      const { total } = await read('fleet');
      if (total !== names.length) throw new Error(`the fleet page counts ${total} clusters`);
    });
    await this.#measure("One cluster's page, for each policy", this.policies, async () => {
      const { policies } = await read(`clusters/${names.at(-1)}`);
      const succeeded = policies.filter(({ rolloutStatus }) => rolloutStatus === 'Succeeded').length;
      if (succeeded !== this.policies) throw new Error(`the cluster's page shows ${succeeded} successes`);
    });
  }

  /** From when PostgreSQL answers again. */
  async restartDatabase() {
    const { rig } = this;
    await rig.postgres.service.stop();
    await eventually(async () => !(await fetch(`${rig.hub.url}/readyz`)).ok, PATIENCE);
    await rig.postgres.service.start();
    const startedMs = performance.now();
    await rig.hubIsReady();
    console.log(`PostgreSQL is restarted, and the hub is ready in: ${secondsSince(startedMs).toFixed(1)} s`);
  }

  /** One gateway after another. Two cores cannot stand in for 100,000 machines that all dial at once. */
  async reconnect() {
    const { rig } = this;
    const writes = await rig.rowWrites();
    const seconds = [];
    let emptyMebibytes = 0;
    for (const { service } of rig.gateways) {
      const startedMs = performance.now();
      await service.restart();
      emptyMebibytes += peakMebibytes(service.pid);
      await eventually(async () => (await rig.connected()) === rig.names.length, PATIENCE);
      seconds.push(secondsSince(startedMs).toFixed(1));
    }
    const mebibytes = sum(rig.gateways.map(({ service }) => peakMebibytes(service.pid)));
    const each = (((mebibytes - emptyMebibytes) * 1024) / rig.names.length).toFixed(0);
    const written = (await rig.rowWrites()) === writes ? 'none' : 'some';
    console.log(`Each gateway is killed, and its agents are back in: ${seconds.join(', ')} s`);
    console.log(`${each} KiB a connection. Assignments or reports written: ${written}`);
  }

  reportPeak() {
    const mebibytes = peakMebibytes(this.rig.hub.service.pid).toFixed(0);
    console.log(`Peak memory of the hub, with ${this.policies} policies: ${mebibytes} MiB`);
  }

  /** Prints the time that it takes, and each part's CPU time for each of `count` things. */
  async #measure(title: string, count: number, work: () => Promise<unknown>) {
    const size = this.rig.names.length;
    await this.rig.rest();
    const { seconds, cpu } = await this.#spent(work);
    const each = (idle = {}) =>
      listed(mapParts(cpu, (spent, part) => ((spent - (idle[part] ?? 0) * seconds) * 1000) / count));
    console.log(`${title}, ${size} clusters: ${seconds.toFixed(1)} s. CPU ms each: ${each()}`);
    if (this.#idle?.size === size) console.log(`  Less what idling takes: ${each(this.#idle.cores)}`);
  }

  async #spent(work: () => Promise<unknown>) {
    const [startedMs, before] = [performance.now(), this.rig.cpu()];
    await work();
    const cpu = mapParts(this.rig.cpu(), (after, part) => after - before[part]);
    return { seconds: secondsSince(startedMs), cpu };
  }

  /** By the log. The first gates are left out, since the writes that set later waves waiting run into them. */
  async #reportGates() {
    const { database, names } = this.rig;
    const gaps = await database.query<{ ms: number }>(
      `SELECT ms::integer FROM (
         SELECT position, kind, clusters, lag(kind) OVER log AS before, at_ms - lag(at_ms) OVER log AS ms
         FROM tranche.changes WHERE kind IN ('assignment', 'report') WINDOW log AS (ORDER BY position)
       ) steps WHERE kind = 'assignment' AND before = 'report' AND clusters && $1 ORDER BY position DESC LIMIT $2`,
      [names.filter((_, index) => index % (names.length / WAVES) === 0), WAVES - 2],
    );
    console.log(`Its last gates, from report to write: ${gaps.map(({ ms }) => ms).join(', ')} ms`);
  }
}

function secondsSince(startedMs: number) {
  return (performance.now() - startedMs) / 1000;
}

function mapParts(parts: Record<string, number>, change: (value: number, part: string) => number) {
  return Object.fromEntries(Object.entries(parts).map(([part, value]) => [part, change(value, part)]));
}

function listed(parts: Record<string, number>) {
  const all = { ...parts, total: sum(Object.values(parts)) };
  return Object.entries(all)
    .map(([part, value]) => `${part} ${value.toFixed(2)}`)
    .join(', ');
}
