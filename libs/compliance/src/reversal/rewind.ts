import type { KubeObject } from '#api';
import { contentOf, fingerprintOf, withContent } from './content.js';
import type { Step } from './steps.js';
import { reverse, type Edit, type Manner } from './values.js';

export interface Rewound {
  /** The object as it would be without the steps. */
  object: KubeObject | undefined;
  /** The steps created it. It has lost all that they gave it, and is there only for new content to go on. */
  isHusk: boolean;
}

/**
 * Takes one object's steps back, newest first. A step that was never carried out, or has been reversed already,
 * changes nothing, so an undo that was cut short can simply begin again.
 */
export function rewind(
  steps: readonly Step[],
  live: KubeObject | undefined,
  { stays, ...manner }: Manner & { /** The object is still asked for. */ stays: boolean },
): Rewound {
  const reversed = (edit: Edit, from: KubeObject): KubeObject =>
    withContent(from, reverse(edit, contentOf(from), manner));
  const takeBack = ({ object, isHusk }: Rewound, step: Step, index: number): Rewound => {
    if (step.verb === 'delete') {
      const comesBack = !manner.keepsRemovals && (!object || manner.overrules);
      return comesBack ? { object: step.before, isHusk: false } : { object, isHusk };
    }
    if (!object || step.verb === 'unrecorded') return { object, isHusk };
    const isSame = object.metadata.uid === step.uid;
    if (step.verb === 'update')
      return { object: isSame || manner.overrules ? reversed(step, object) : object, isHusk };

    const replaces = steps[index - 1]?.verb === 'delete' && !manner.keepsRemovals;
    if (stays && !replaces) {
      const husk = isSame && reversed({ before: { metadata: {} }, after: step.after }, object);
      return husk ? { object: husk, isHusk: true } : { object, isHusk };
    }
    const goes = manner.overrules || (isSame && fingerprintOf(object) === step.fingerprint);
    return { object: goes ? undefined : object, isHusk };
  };
  return steps.reduceRight(takeBack, { object: live, isHusk: false });
}
