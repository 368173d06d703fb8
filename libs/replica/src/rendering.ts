import { hash } from 'node:crypto';
import { digest, enforces, LIMITS, stringifyJson } from '#api';
import type { PolicySpec } from '#api';
import { CopyFault } from './fault.js';
import { departures } from './json.js';
import { OWN_CLUSTER, Pass } from './pass.js';
import type { PassInputs } from './pass.js';
import type { Read } from './reads.js';
import { definitionsOf, withDefinitions } from './stage.js';
import type { ClusterStep, Definition } from './stage.js';

/** A faulty copy does nothing, so all faults are one revision and their wording is free to change. */
export const FAULT = 'fault';
const MAX_ERROR_LENGTH = 2000;

/** One run of the cluster stages. After a fault, the definitions are the root's. */
export interface Output {
  pass: Pass;
  definitions: readonly Definition[];
  error?: string;
  /** The error is that of a limit on work. */
  costly?: boolean;
}

/** What is remembered of an output. It is small: the definitions are not in it. */
export interface Rendering {
  /** Goes into the revision. Undefined if the templates came out as the root has them. */
  difference: string | undefined;
  error?: string;
  /** Whether the templates enforce when there is no binding override, and when there is one. */
  enforces: { asWritten: boolean; overridden: boolean };
  encrypted: boolean;
  /** The time that it saw, if it used the clock or the random source. */
  volatileAtMs?: number;
  clusterReads: readonly Read[];
}

export async function runSteps(steps: readonly ClusterStep[], inputs: PassInputs): Promise<Output> {
  const pass = new Pass(inputs);
  let definitions: readonly Definition[] = definitionsOf(inputs.root.spec);
  try {
    for (const step of steps) definitions = await step.apply(definitions, pass);
    return { pass, definitions };
  } catch (error) {
    if (!(error instanceof CopyFault)) throw error;
    return { ...faulty(pass, error.message), costly: error.costly };
  }
}

function faulty(pass: Pass, message: string): Output {
  return {
    pass,
    definitions: definitionsOf(pass.inputs.root.spec),
    error: message.slice(0, MAX_ERROR_LENGTH),
  };
}

/**
 * The values that were read show in the output, so hashing what changed in it ignores every field that made no
 * difference. Output that holds a time or a random value says nothing; there, the reads themselves count.
 */
export function summarise({ pass, definitions, error }: Output): Rendering {
  const { root, nowMs } = pass.inputs;
  const given = definitionsOf(root.spec);
  let difference = error === undefined ? undefined : FAULT;
  const changes = departures(definitions, given);
  if (changes) {
    const mayBeTooLarge = specBytes(root.spec) + Buffer.byteLength(changes) > LIMITS.policyBytes;
    const problem = mayBeTooLarge && sizeProblem(withDefinitions(root.spec, definitions));
    if (problem) return summarise(faulty(pass, `once rendered, ${problem}`));
    difference = pass.volatile ? readsDigest(pass) : hash('sha256', changes);
  }
  return {
    difference,
    error,
    enforces: enforcement(withDefinitions(root.spec, definitions)),
    encrypted: pass.encrypted && error === undefined,
    volatileAtMs: pass.volatile ? nowMs : undefined,
    clusterReads: pass.log.reads(OWN_CLUSTER),
  };
}

export function readsDigest(pass: Pass): string {
  const reads = pass.log.reads().map(({ path, asks, answer }) => JSON.stringify([path, asks, answer]));
  return digest({ reads: [...new Set(reads)].sort(), overrides: pass.applied });
}

export function enforcement(spec: PolicySpec): Rendering['enforces'] {
  return { asWritten: enforces(spec), overridden: enforces({ ...spec, remediationAction: 'enforce' }) };
}

const sizes = new WeakMap<PolicySpec, number>();

export function specBytes(spec: PolicySpec): number {
  let bytes = sizes.get(spec);
  if (bytes === undefined) sizes.set(spec, (bytes = Buffer.byteLength(stringifyJson(spec))));
  return bytes;
}

export function sizeProblem(spec: PolicySpec): string | undefined {
  const bytes = specBytes(spec);
  if (bytes <= LIMITS.policyBytes) return undefined;
  return `the policy takes ${bytes} bytes, and at most ${LIMITS.policyBytes} are allowed; split it`;
}
