import { isRecord, type RolloutCheck } from '#api';
import { plural } from '#planner';
import { describeStatus, parseUrl, type Call, type Reply } from '../outbound/outbound-client.js';

export interface Verdict {
  passed: boolean;
  message: string;
}

type Bounds = Pick<NonNullable<RolloutCheck['prometheus']>, 'min' | 'max'>;

/** Proxies in front of Prometheus often admit only GET, and refuse long URLs. */
const LONGEST_GET = 4000;
const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
/** Nothing else of a reply is repeated in a status. */
const ERROR_TYPES = ['bad_data', 'execution', 'timeout', 'canceled', 'internal', 'unavailable'];

export function queryCall(baseUrl: string, query: string): Call {
  const url = parseUrl(baseUrl);
  url.pathname = `${url.pathname.replace(/\/$/, '')}/api/v1/query`;
  const body = new URLSearchParams({ query }).toString();
  if (body.length > LONGEST_GET) {
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    return { url: url.href, method: 'POST', headers, body, readBody: true };
  }
  url.searchParams.set('query', query);
  return { url: url.href, method: 'GET', readBody: true };
}

/** Passes only on a complete answer with at least one sample, and all of them in bounds. */
export function judgeQuery(reply: Reply, bounds: Bounds): Verdict {
  const { status, errorType, warnings, data } = parseAnswer(reply.body);
  const knownError = ERROR_TYPES.find((type) => type === errorType);
  if (knownError) return failed(`Prometheus refused the query: ${knownError}`);
  if (reply.status !== 200) return failed(`Prometheus answered ${describeStatus(reply.status)}`);
  if (status !== 'success' || !isRecord(data))
    return failed('the reply is not from the Prometheus query API');
  // Remarks on the query begin with "PromQL". Any other warning means that a store did not answer.
  if (Array.isArray(warnings) && warnings.some((warning) => !String(warning).startsWith('PromQL '))) {
    return failed('Prometheus warns that the result may be incomplete');
  }
  const samples = samplesOf(data);
  return samples
    ? judgeSamples(samples, bounds)
    : failed('the query must give an instant vector or a scalar');
}

function judgeSamples(samples: readonly number[], { min = -Infinity, max = Infinity }: Bounds): Verdict {
  if (samples.length === 0) return failed('the query gave no samples');
  if (!samples.every(Number.isFinite)) return failed('a sample is NaN, infinite or not a number');
  if (min === -Infinity && max === Infinity) return failed('the check needs min or max');
  const lowest = samples.reduce((a, b) => Math.min(a, b));
  const highest = samples.reduce((a, b) => Math.max(a, b));
  const among = samples.length > 1 ? ` (${plural(samples.length, 'sample')})` : '';
  if (highest > max) return failed(`${shown(highest, max)} is above max ${max}${among}`);
  if (lowest < min) return failed(`${shown(lowest, min)} is below min ${min}${among}`);
  const range = lowest === highest ? shown(lowest) : `${shown(lowest)} to ${shown(highest)}`;
  return { passed: true, message: `${range} is in bounds${among}` };
}

function samplesOf({ resultType, result }: Record<string, unknown>): number[] | undefined {
  if (resultType === 'scalar') return [valueOf(result)];
  if (resultType !== 'vector' || !Array.isArray(result)) return undefined;
  return result.map((sample) => valueOf(isRecord(sample) && sample.value));
}

function valueOf(pair: unknown): number {
  const text: unknown = Array.isArray(pair) && pair[1];
  return typeof text === 'string' && text.length < 400 && DECIMAL.test(text) ? Number(text) : NaN;
}

/** Rounded, unless that would make it look equal to the bound that it breaks. */
function shown(value: number, broken?: number): number {
  const rounded = Number(value.toPrecision(6));
  return rounded === broken ? value : rounded;
}

function parseAnswer(body: string): Record<string, unknown> {
  try {
    const answer: unknown = JSON.parse(body);
    return isRecord(answer) ? answer : {};
  } catch {
    return {};
  }
}

function failed(message: string): Verdict {
  return { passed: false, message };
}
