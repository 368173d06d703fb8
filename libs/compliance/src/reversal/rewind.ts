import type { KubeObject } from '#api';
import { contentOf, fingerprintOf, withContent } from './content.js';
import type { Step } from './steps.js';
import { reverse, type Manner } from './values.js';

export interface Rewound {
  /** The object as it would be without the steps. */
  object: KubeObject | undefined;
  /** The steps created it. It has lost all that they gave it, and is there only for new content to go on. */
  isHusk: boolean;
}

interface Terms extends Manner {
  /** The object is still asked for. */
  stays: boolean;
}

/**
 * Takes one object's steps back, newest first. A step that was never carried out, or has been reversed already,
 * changes nothing, so an undo that was cut short can simply begin again.
 */
export function rewind(steps: readonly Step[], live: KubeObject | undefined, terms: Terms): Rewound {
  const takeBack = (state: Rewound, step: Step, index: number): Rewound => {
    const { object } = state;
    if (step.verb === 'delete') {
      const comesBack = !terms.keepsRemovals && (!object || terms.overrules);
      return comesBack ? { object: step.before, isHusk: false } : state;
    }
    if (!object || step.verb === 'unrecorded') return state;
    if (step.verb === 'create') return { ...state, ...uncreate(step, steps[index - 1], object, terms) };
    const applies = object.metadata.uid === step.uid || terms.overrules;
    return applies
      ? { ...state, object: withContent(object, reverse(step, contentOf(object), terms)) }
      : state;
  };
  return steps.reduceRight(takeBack, { object: live, isHusk: false });
}

function uncreate(
  { uid, after, fingerprint }: Step & { verb: 'create' },
  previous: Step | undefined,
  object: KubeObject,
  terms: Terms,
): Partial<Rewound> {
  const isSame = object.metadata.uid === uid;
  const replaced = previous?.verb === 'delete' && !terms.keepsRemovals ? previous.before : undefined;
  const from = (before: unknown): unknown => reverse({ before, after }, contentOf(object), terms);
  if (terms.stays && !replaced)
    return isSame ? { object: withContent(object, from({ metadata: {} })), isHusk: true } : {};
  if (terms.overrules || (isSame && fingerprintOf(object) === fingerprint)) return { object: undefined };
  // Someone has edited the replacement, so the recreation is reversed as an update would be.
  return isSame && replaced ? { object: withContent(replaced, from(contentOf(replaced))) } : {};
}
