import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { canonicalJson, findCondition, type KubeObject, type Placement } from '#api';
import { validate } from '#api/schemas';
import { fleetOf, readDecisions, schedule } from '#placement';
import type { CaseResult } from './run.js';

interface Case {
  name: string;
  objects: KubeObject[];
  expected: unknown;
}

/** Compares groups, decisions and conditions with the answers of OCM's own placement controller. */
export async function run(dir: string): Promise<CaseResult[]> {
  const lines = (await readFile(join(dir, 'placements.jsonl'), 'utf8')).trim().split('\n');
  return lines
    .map((line) => JSON.parse(line) as Case)
    .map((one) => ({ name: one.name, problem: problemOf(one) }));
}

function problemOf({ objects, expected }: Case): string | undefined {
  const [refusal] = objects.flatMap(validate);
  if (refusal) return `refused: ${refusal.field}: ${refusal.message}`;

  const given = objects.find(({ kind }) => kind === 'Placement') as Placement;
  const { placement, decisions } = schedule(given, fleetOf(objects), Date.now());
  const { groups, problem } = readDecisions(placement, decisions, { builtin: true });
  if (problem?.reason === 'HalfWritten') return problem.message;

  const { numberOfSelectedClusters, conditions, decisionGroups = [] } = placement.status ?? {};
  const actual = canonicalJson({
    numberOfSelectedClusters,
    satisfied: findCondition(conditions, 'PlacementSatisfied')?.reason,
    groups: decisionGroups.map((group) => ({
      index: group.decisionGroupIndex,
      name: group.decisionGroupName,
      decisions: group.decisions,
      clusters: groups.find(({ index }) => index === group.decisionGroupIndex)?.clusters ?? [],
    })),
  });
  return actual === canonicalJson(expected)
    ? undefined
    : `expected ${canonicalJson(expected)}\nactual   ${actual}`;
}
