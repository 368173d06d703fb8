import { NAMESPACE } from '../world/manifests.js';
import type { Complaint } from './complaint.js';
import type { Scene } from './scene.js';

const ORDERS = ['Approved', 'Paused', 'Resumed', 'Retried', 'Skipped', 'Expedited', 'RemovalConfirmed'];

/** At rest, each order that the current rollout has carried out stands once in its one audit record. */
export function judgeAudit(world: Scene, rollout: string): Complaint {
  const { rolloutUID, timeline = [] } = world.user.record(rollout)?.status ?? {};
  const orders = world.store
    .list('RolloutRecord', NAMESPACE)
    .flatMap(({ spec }) => (spec.rolloutUID === rolloutUID ? spec.orders : []));
  const amiss = timeline
    .filter((event) => event.rolloutUID === rolloutUID && ORDERS.includes(event.type))
    .find(({ id, by }) => orders.filter((order) => order.event === id && order.by === by).length !== 1);
  return amiss && `does not have "${amiss.message}" once in its audit record`;
}
