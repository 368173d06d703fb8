import { isKind, OLM_KINDS, type KubeObject, type ObjectDiff } from '#api';
import { createStep, deleteStep, holdsData, updateStep, type Step } from '#compliance';
import type { Assignment } from '#protocol';
import { addStep, type Chapter } from './chapters.js';
import { leftover, policyLeftover } from './leftovers.js';
import { pack } from './packing.js';

/** All that a release would do to one object. */
export interface NetChange {
  before?: KubeObject;
  after?: KubeObject;
  deleted?: boolean;
}

/** What could not be undone after a release that made these changes, on top of these chapters. */
export function beyondUndo(
  { policy, revision }: Assignment,
  chapters: readonly Chapter[],
  changes: NetChange[],
): ObjectDiff[] {
  const next: Chapter = { revision, steps: new Map() };
  for (const step of changes.flatMap(stepsOf)) addStep(next, step);
  const fitted = pack({ chapters: [...chapters, next], intents: new Map() }).contents.chapters;
  const last = fitted.pop();
  const tooBig = [...(last?.steps.values() ?? [])].flatMap(
    (steps) => steps.find(({ verb }) => verb === 'unrecorded') ?? [],
  );
  const lost = fitted.filter((each, index) => each.revision && each.partial && !chapters[index]?.partial);
  return [
    ...(last?.partial
      ? [policyLeftover(policy, 'this revision is too big for the journal, and could not be undone')]
      : []),
    ...(lost.length > 0
      ? [
          policyLeftover(
            policy,
            `the journal would be full, and ${lost.length} of the earlier releases could no longer be undone`,
          ),
        ]
      : []),
    ...tooBig.map(({ object }) =>
      leftover(object, 'its change is too big for the journal, and could not be undone'),
    ),
    ...changes.flatMap(({ before, deleted }) =>
      before && deleted && (holdsData(before) || isKind(before, OLM_KINDS.ClusterServiceVersion))
        ? leftover(before, 'an undo could not bring back what it holds')
        : [],
    ),
  ];
}

function stepsOf({ before, after, deleted }: NetChange): Step[] {
  if (before && after && !deleted) return [updateStep(before, after)];
  return [...(before ? [deleteStep(before)] : []), ...(after ? [createStep(after)] : [])];
}
