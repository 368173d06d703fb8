import { createHash } from 'node:crypto';
import { canonicalJson, digest, enforces, LIMITS } from '#api';
import type { PolicySpec } from '#api';
import { CopyFault } from './fault.js';
import { OWN_CLUSTER, Pass } from './pass.js';
import type { PassInputs } from './pass.js';
import type { Read } from './reads.js';
import { definitionsOf, withDefinitions } from './stage.js';
import type { ClusterStep, Definition } from './stage.js';

/** What is remembered of one run of the cluster stages. It is small: the output is not in it. */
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

export interface Rendered {
  rendering: Rendering;
  definitions: readonly Definition[];
}

const MAX_ERROR_LENGTH = 2000;

/** Runs the cluster stages. A fault becomes part of the result, whose definitions are then the root's. */
export async function runSteps(steps: readonly ClusterStep[], inputs: PassInputs): Promise<Rendered> {
  const { spec } = inputs.root;
  const pass = new Pass(inputs);
  const given = definitionsOf(spec);
  let definitions: readonly Definition[] = given;
  let difference: string | undefined;
  let error: string | undefined;
  try {
    for (const step of steps) definitions = await step.apply(definitions, pass);
    if (definitions.some((definition, index) => definition !== given[index])) {
      difference = differenceOf(definitions, pass);
    }
  } catch (thrown) {
    if (!(thrown instanceof CopyFault)) throw thrown;
    definitions = given;
    difference = FAULT;
    error = thrown.message.slice(0, MAX_ERROR_LENGTH);
  }
  const rendering: Rendering = {
    difference,
    error,
    enforces: enforcement(withDefinitions(spec, definitions)),
    encrypted: pass.encrypted && error === undefined,
    volatileAtMs: pass.volatile ? inputs.nowMs : undefined,
    clusterReads: pass.log.reads(OWN_CLUSTER),
  };
  return { rendering, definitions };
}

/** A faulty copy does nothing, so all faults are one revision and their wording is free to change. */
export const FAULT = 'fault';

export function enforcement(spec: PolicySpec): Rendering['enforces'] {
  return { asWritten: enforces(spec), overridden: enforces({ ...spec, remediationAction: 'enforce' }) };
}

/**
 * The values that were read show in the output, so hashing that ignores every field that made no
 * difference. Output that holds a time or a random value says nothing; there, the reads themselves count.
 */
function differenceOf(definitions: readonly Definition[], pass: Pass): string {
  const output = canonicalJson(definitions);
  const problem = sizeProblem(output);
  if (problem) throw new CopyFault(`once rendered, ${problem}`);
  if (!pass.volatile) return createHash('sha256').update(output).digest('hex');
  const reads = pass.log.reads().map(({ path, asks, answer }) => JSON.stringify([path, asks, answer]));
  return digest({ reads: [...new Set(reads)].sort(), overrides: pass.applied });
}

export function sizeProblem(json: string): string | undefined {
  const bytes = Buffer.byteLength(json);
  if (bytes <= LIMITS.policyBytes) return undefined;
  return `the policy takes ${bytes} bytes, and at most ${LIMITS.policyBytes} are allowed; split it`;
}
