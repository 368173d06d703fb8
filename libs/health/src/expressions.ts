import { hasOldStatus, type HealthRule, type KubeObject } from '#api';
import { Dialect, Meter } from '#cel';
import { BEHIND, degraded, HEALTHY, progressing, type Finding } from './finding.js';
import { conditionOf, detailOf } from './objects.js';

/** In the order in which they are tried. */
export const EXPRESSIONS = ['inProgress', 'failed', 'current'] as const;

export const dialect = new Dialect('self');

const MISSING_FIELD = /^(field not found|no such key)/;

/** The rule must compile. One that gives no answer never makes an object Healthy. */
export function judgeByRule(rule: HealthRule, object: KubeObject): Finding {
  const text = EXPRESSIONS.map((name) => rule[name]).join();
  if (hasOldStatus(object, (type) => text.includes(type))) return BEHIND;
  const meter = new Meter();
  const detail = detailOf(conditionOf(object, 'Ready'));
  for (const name of EXPRESSIONS) {
    const source = rule[name];
    const value = source === undefined ? false : dialect.compile(source)(object, meter);
    const field = `its health rule's "${name}"`;
    if (meter.problem) return progressing(`is not judged, since ${field} ${meter.problem}`);
    // A controller often writes a field only when it has bad news.
    if (name !== 'current' && value instanceof Error && MISSING_FIELD.test(value.message)) continue;
    if (value instanceof Error) return progressing(`gives ${field} no answer`, value.message);
    if (typeof value !== 'boolean')
      return progressing(`is not judged, since ${field} is neither true nor false`);
    if (!value) continue;
    return name === 'current'
      ? HEALTHY
      : (name === 'failed' ? degraded : progressing)(`meets ${field}`, detail);
  }
  return progressing(`does not meet its health rule's "current"`, detail);
}
