import { kubeTime, parseDurationMs, parseSelector, type ChangeFreeze } from '#api';
import { CliError } from '../../errors.js';

type ClusterSelector = ChangeFreeze['spec']['clusterSelector'];

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

/** A time with its zone, or a duration from now. An end must lie ahead. */
export function parseTime(flag: '--from' | '--until', text: string, nowMs: number): string {
  const day = RFC_3339.exec(text)?.[1];
  // Date.parse would move 30 February to March.
  const isDay = day !== undefined && new Date(day).toJSON()?.startsWith(day);
  const ms = isDay ? Date.parse(text) : nowMs + (parseDurationMs(text) ?? NaN);
  if (Number.isNaN(ms))
    throw new CliError(`${flag}: "${text}" is not a time. Write it like 2027-01-04T08:00:00Z or 12h.`);
  if (flag === '--until' && ms <= nowMs) throw new CliError(`--until: ${text} is not in the future.`);
  return kubeTime(ms);
}

/** An empty one, as from a variable that is not set, would select all. */
export function parseClusterSelector(text: string): ClusterSelector {
  const selector = text.trim() === '' ? undefined : parseSelector(text);
  if (selector) return selector as ClusterSelector;
  throw new CliError(`--cluster-selector: "${text}" is not a label selector. Write it like env=prod.`);
}
