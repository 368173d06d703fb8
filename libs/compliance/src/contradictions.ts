import type { KubeObject } from '#api';
import { assess, obstructed, type Remedy } from './assessment.js';
import { describeSubject, type Finding } from './findings.js';
import { concerns, type Scope, type Target } from './targets/target.js';

/** An entry, as it applies to one object. */
export interface Claim {
  scope: Scope;
  target: Target;
}

/** Whether the later entry's remedy would break the earlier entry, and that one's repair the later in turn. */
export async function contradicts(earlier: Claim, later: Claim, remedy: Remedy): Promise<boolean> {
  const ours = outcomeOf(later, remedy);
  if (ours === 'refused') return false;
  const repair = await remedyFor(earlier, ours);
  const theirs = repair ? outcomeOf(earlier, repair) : 'refused';
  return theirs !== 'refused' && (await remedyFor(later, theirs)) !== undefined;
}

export function contradictionFinding(earlier: Claim, { target }: Claim, found: Finding): Finding {
  const [first, second] = [earlier.target, target].map(
    ({ entry }) => `object-templates[${entry.index}] (${entry.type})`,
  );
  const text = `${describeSubject(target)} cannot satisfy both ${first} and ${second}, so the later one is not enforced`;
  return { ...found, outcome: obstructed(target, 'Entries contradict each other', text), refused: true };
}

/** The object after the remedy. */
function outcomeOf({ target }: Claim, remedy: Remedy): KubeObject | undefined | 'refused' {
  if (remedy.verb === 'delete') return undefined;
  if (remedy.verb === 'create') return target.definition as unknown as KubeObject;
  const recreates = (target.entry.recreateOption ?? 'None') !== 'None';
  return remedy.reply ?? (recreates ? remedy.merged : 'refused');
}

async function remedyFor(
  { scope, target }: Claim,
  live: KubeObject | undefined,
): Promise<Remedy | undefined> {
  const imagined = { ...target, live };
  const isSelected = !scope.selection || (live !== undefined && (await scope.selection.picks(live)));
  return isSelected && concerns(scope, imagined) ? (await assess(imagined, scope.reader)).remedy : undefined;
}
