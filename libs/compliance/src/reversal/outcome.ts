// What an undo should make of one object.
import type { KubeObject } from '#api';
import type { Demand } from '../demands.js';
import { contentOf, holdsData, portable, withContent } from './content.js';
import { sparingOperators } from './operators.js';
import type { Remnant, UndoOutcome } from './remnant.js';
import { rewind } from './rewind.js';
import type { Step } from './steps.js';
import { differences, type Manner } from './values.js';
import { withDemands } from './wishes.js';

export interface Case {
  steps: readonly Step[];
  live: KubeObject | undefined;
  /** What the new content asks of it, and may be written now. */
  demands: readonly Demand[];
  /** The new content needs it to exist. */
  stays: boolean;
}

export function undoOutcome(given: Case): UndoOutcome {
  const { steps, live, stays, demands } = given;
  const outcome = (manner: Manner): UndoOutcome => {
    const base = rewind(steps, live, { ...manner, stays });
    return { base, wanted: base.object && withDemands(demands, base.object) };
  };
  const untouched = { base: { object: live, isHusk: false }, wanted: live };
  if (steps.some(({ verb }) => verb === 'unrecorded'))
    return { ...untouched, remnant: { cause: 'Unrecorded' } };

  const careful = outcome({});
  const { wanted } = careful;
  // What others did since is in the way wherever overruling them would give another result.
  const remnant = obstacleBetween(wanted, outcome({ overrules: true, suspects: true }).wanted);
  const object = wanted ?? live;
  if (object && holdsData(object)) return sparingData(given, { ...careful, remnant }, untouched);
  if (wanted && !live && wanted.metadata.ownerReferences?.some(({ controller }) => controller))
    return { ...untouched, remnant: { cause: 'Controlled' } };
  return sparingOperators(steps, live, { ...careful, remnant });
}

/** The object without what the steps added and the demands do not name. It neither comes nor goes. */
export function withoutAdditions({ steps, live, demands, stays }: Case & { live: KubeObject }): KubeObject {
  if (!stays && steps.some(({ verb }) => verb === 'create')) return live;
  return withDemands(demands, rewind(steps, live, { keepsRemovals: true, stays: true }).object ?? live);
}

function obstacleBetween(wanted: KubeObject | undefined, ideal: KubeObject | undefined): Remnant | undefined {
  if (!wanted) return undefined;
  if (!ideal) return { cause: 'Adopted' };
  const paths = differences(contentOf(portable(wanted)), contentOf(portable(ideal)));
  if (paths.length === 0) return undefined;
  return wanted.metadata.uid === ideal.metadata.uid ? { cause: 'Edited', paths } : { cause: 'Replaced' };
}

/** Only labels and annotations are reversed. One that is asked for again is made again, for the sake of what belongs in it. */
function sparingData({ live, stays }: Case, careful: UndoOutcome, untouched: UndoOutcome): UndoOutcome {
  const { base, wanted, remnant } = careful;
  if (!wanted || remnant?.cause === 'Adopted') return { ...untouched, remnant: { cause: 'Kept' } };
  if (!live || wanted.metadata.uid !== live.metadata.uid) {
    const comesBack = !live && stays && wanted.kind === 'Namespace';
    return { ...(comesBack ? careful : untouched), remnant: { cause: 'Emptied' } };
  }
  const withLiveBody = (object: KubeObject): KubeObject =>
    withContent(object, { ...contentOf(live), metadata: contentOf(object).metadata });
  const paths = base.isHusk ? [] : differences(contentOf(withLiveBody(wanted)), contentOf(wanted));
  return {
    base: { ...base, object: withLiveBody(base.object ?? live) },
    wanted: withLiveBody(wanted),
    remnant: paths.length > 0 ? { cause: 'SpecKept', paths } : remnant,
  };
}
