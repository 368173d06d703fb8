import { KINDS, type ConfigMap } from '#api';
import { eventually } from '../support/polling.js';
import type { Dice } from './dice.js';
import type { Agent, Rig } from './rig.js';
import type { Workload } from './workload.js';

/** Several faults can each hold a rollout up for a minute, on a machine that is busy too. */
export const PATIENCE_MS = 240_000;

export interface Scene {
  rig: Rig;
  workload: Workload;
  dice: Dice;
  deletedByHand: Set<string>;
}

export interface Fault {
  /** What it harms. Two faults on one thing take turns, and all others overlap. */
  targets: string[];
  /** Does the harm, and undoes what the product is not meant to. It throws if it sees a promise broken. */
  strike: () => Promise<unknown>;
}

export type Kind = (scene: Scene) => Fault;

export async function expectRepair({ managed: { client } }: Rig, { name: namespace }: Agent): Promise<void> {
  const steady = { namespace, name: 'steady' };
  await client.patch(KINDS.ConfigMap, steady, { data: { state: 'drifted' } });
  await eventually(
    async () => {
      const { data } = (await client.get<ConfigMap>(KINDS.ConfigMap, steady)) ?? {};
      if (data?.state !== 'intended') throw new Error(`${namespace} stopped enforcing while it was cut off`);
    },
    { timeoutMs: PATIENCE_MS },
  );
}
