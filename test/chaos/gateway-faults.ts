// What goes wrong between the hubs and the clusters that use a gateway.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Postgres, Service } from '#sandbox';
import { eventually } from '../support/polling.js';
import { expectRepair, PATIENCE_MS, type Kind, type Scene } from './scene.js';
import { usesGateway } from './rig.js';
import { Rows } from './watcher/rows.js';

/** Longer than a hub or a gateway waits for its database. */
const PAST_DATABASE_PATIENCE_MS = 11_000;
/** Longer than an agent waits for its gateway. */
const PAST_AGENT_PATIENCE_MS = 16_000;

/** Each of the server's processes is in a group of its own. */
function signalAll({ service: { pid } }: Postgres, signal: NodeJS.Signals): void {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  for (const each of [pid!, ...children.map(Number)]) {
    try {
      process.kill(each, signal);
    } catch {
      // It has ended by itself.
    }
  }
}

/** PostgreSQL refuses to start while its former processes linger, and a gateway is ready only with its database. */
function revive(service: Service): Promise<unknown> {
  return eventually(() => service.start(), { timeoutMs: PATIENCE_MS });
}

function onDatabase(strike: (postgres: Postgres, scene: Scene) => Promise<unknown>): Kind {
  return (scene) => ({ targets: ['PostgreSQL'], strike: () => strike(scene.rig.postgres, scene) });
}

function onGateway(strike: (gateway: Service, scene: Scene) => Promise<unknown>): Kind {
  return (scene) => {
    const { name, service } = scene.dice.pick(scene.rig.gateways);
    return { targets: [name], strike: () => strike(service, scene) };
  };
}

/** The back-up is older than an edit that a cluster has acted on. */
async function restore(postgres: Postgres, { workload, dice }: Scene): Promise<void> {
  const { url } = postgres;
  await postgres.run('pg_dump', ['--schema=tranche', '--clean', '--file=backup.sql', url]);
  await workload.edit('web');
  await eventually(
    async () => (await workload.released('web')).some(({ metadata }) => usesGateway(metadata.namespace!)),
    { timeoutMs: PATIENCE_MS },
  );
  await sleep(dice.between(500, 4000));
  const steps = ['--file=backup.sql', `--command=${Rows.NOTE_RESTORE}`];
  // A statement of the hub's may be in its way, and PostgreSQL then ends one of the two.
  await eventually(
    () =>
      postgres.run('psql', ['--single-transaction', '--set=ON_ERROR_STOP=1', ...steps, url]).then(() => true),
    { timeoutMs: PATIENCE_MS },
  );
}

export const GATEWAY_FAULTS: Record<string, Kind> = {
  'PostgreSQL killed': (scene) => {
    const { rig, dice } = scene;
    const agent = dice.pick(rig.agents.filter(({ name }) => usesGateway(name)));
    const strike = async () => {
      signalAll(rig.postgres, 'SIGKILL');
      await rig.postgres.service.exited;
      try {
        await Promise.all([sleep(dice.between(500, 8000)), expectRepair(rig, agent)]);
      } finally {
        await revive(rig.postgres.service);
      }
    };
    return { targets: ['PostgreSQL', agent.name], strike };
  },
  'PostgreSQL frozen': onDatabase(async (postgres, { dice }) => {
    signalAll(postgres, 'SIGSTOP');
    await sleep(dice.pick([3000, PAST_DATABASE_PATIENCE_MS]));
    signalAll(postgres, 'SIGCONT');
  }),
  'PostgreSQL restored from an older back-up': onDatabase(restore),
  'gateway killed': onGateway(async (gateway, { dice }) => {
    await gateway.kill();
    await sleep(dice.between(0, 5000));
    await revive(gateway);
  }),
  'gateway frozen': onGateway(async (gateway, { dice }) => {
    gateway.signal('SIGSTOP');
    await sleep(dice.pick([7000, PAST_AGENT_PATIENCE_MS]));
    gateway.signal('SIGCONT');
  }),
  'every agent reconnecting at once': ({ rig: { gateways, agents } }) => ({
    targets: gateways.map(({ name }) => name),
    async strike() {
      for (const { proxy } of agents) proxy?.cut();
      await Promise.all(gateways.map(({ service }) => service.kill().then(() => revive(service))));
    },
  }),
};
