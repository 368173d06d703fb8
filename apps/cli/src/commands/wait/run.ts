import { parseDurationMs, printable } from '#api';
import { KubeError, pause } from '#kube';
import { connected, type Connection } from '../../connection.js';
import { CliError, EXIT_FAILED, EXIT_TIMED_OUT } from '../../errors.js';
import { formatName, parseName, type Subject } from '../../names.js';
import { print } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { Outages } from '../../steering/outages.js';
import { findStandstill } from '../../steering/standstill.js';
import { hubReader } from './hub-reader.js';
import { verdictOn, type Annotation, type Verdict } from './verdict.js';

export interface WaitOptions extends SteeringOptions {
  timeout?: string;
  annotation?: string[];
}

const FIRST_POLL_MS = 200;
const SLOWEST_POLL_MS = 1000;
/** Even the last look, or the only one, gets this long to be answered. */
const SHORTEST_LOOK_MS = 3000;
const LONGEST_LOOK_MS = 60_000;
const LONGEST_ECHOED_VALUE = 1024;

interface Goal {
  subject: Subject;
  annotations: Annotation[];
  timeoutMs: number;
}

export async function run(name: string, options: WaitOptions): Promise<void> {
  const subject = parseName(name);
  const annotations = (options.annotation ?? []).map(parseAnnotation);
  const goal = { subject, annotations, timeoutMs: parseTimeout(options.timeout) };
  const { state, message } = await connected(options, (connection) => follow(connection, goal));
  const outcome = { done: 'Succeeded', failed: 'Failed', waiting: 'TimedOut' }[state];
  if (state === 'done' || options.output) {
    await print(options, { name: formatName(subject), outcome, message }, () => printable(message));
  }
  if (state === 'failed') throw new CliError(message, EXIT_FAILED);
  if (state === 'waiting')
    throw new CliError(`timed out after ${options.timeout}. ${message}`, EXIT_TIMED_OUT);
}

/** Polls, since the answer rests on objects of many kinds, and then needs no right to list or watch them. */
async function follow(connection: Connection, { subject, annotations, timeoutMs }: Goal): Promise<Verdict> {
  const deadlineMs = performance.now() + timeoutMs;
  const leftMs = (): number => deadlineMs - performance.now();
  const outages = new Outages();
  const readerFor = hubReader(connection);
  let shown: string | undefined;
  for (let pollMs = FIRST_POLL_MS; ; pollMs = Math.min(pollMs * 1.2, SLOWEST_POLL_MS)) {
    const lookMs = Math.ceil(Math.min(Math.max(leftMs(), SHORTEST_LOOK_MS), LONGEST_LOOK_MS));
    const answer = await outages.tolerate(async () => {
      const found = await verdictOn(readerFor(lookMs), subject, annotations);
      const standstill =
        found.state === 'waiting' && (await findStandstill(connection.client, { timeoutMs: lookMs }));
      return standstill ? { ...found, message: `${found.message}. ${standstill}` } : found;
    });
    const verdict: Verdict =
      answer instanceof KubeError ? { state: 'waiting', message: answer.message } : answer;
    if (verdict.state !== 'waiting' || leftMs() <= 0) return verdict;
    if (verdict === answer && verdict.message !== shown)
      process.stderr.write(`${printable(verdict.message)}\n`);
    shown = verdict.message;
    await pause(Math.max(0, Math.min(pollMs, leftMs())));
  }
}

function parseTimeout(text: string | undefined): number {
  const ms = text === undefined ? Infinity : parseDurationMs(text);
  if (ms !== undefined && ms >= 0) return ms;
  throw new CliError(`--timeout: "${text}" is not a duration. Write it like 90s or 1h30m.`);
}

function parseAnnotation(pair: string): Annotation {
  const at = pair.indexOf('=');
  if (at < 1) throw new CliError(`--annotation: "${pair}" is not key=value.`);
  const value = pair.slice(at + 1);
  if (value.length > LONGEST_ECHOED_VALUE) {
    throw new CliError(`--annotation: the hub follows values of up to ${LONGEST_ECHOED_VALUE} characters.`);
  }
  return { key: pair.slice(0, at), value };
}
