import type { Condition } from './kinds/common.js';
import { printable } from './printable.js';

/** Kubernetes refuses a longer message, and with it the whole status. */
const MAX_MESSAGE = 32_768;

export type ConditionUpdate = Omit<Condition, 'lastTransitionTime'>;

/** A time as Kubernetes writes it: RFC 3339 in whole seconds. */
export function kubeTime(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}

export function findCondition(
  conditions: readonly Condition[] | undefined,
  type: string,
): Condition | undefined {
  return conditions?.find((condition) => condition.type === type);
}

/** A copy of the list with the condition in it. Its transition time moves only when its status does. */
export function setCondition(
  conditions: readonly Condition[] | undefined,
  update: ConditionUpdate,
  nowMs: number,
): Condition[] {
  const all = conditions ?? [];
  const previous = findCondition(all, update.type);
  const lastTransitionTime =
    previous?.status === update.status ? previous.lastTransitionTime : kubeTime(nowMs);
  const next = { ...update, message: printable(update.message, MAX_MESSAGE), lastTransitionTime };
  return previous ? all.map((condition) => (condition === previous ? next : condition)) : [...all, next];
}
