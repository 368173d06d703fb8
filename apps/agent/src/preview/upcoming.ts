import type { Assignment } from '#protocol';
import { waits } from '../assignments/version.js';

const upcoming = new WeakMap<Assignment, Assignment | undefined>();

/** The assignment that the cluster's turn would bring, if one waits. It is never enforced. */
export function upcomingOf(assignment: Assignment): Assignment | undefined {
  if (!upcoming.has(assignment)) upcoming.set(assignment, asReleased(assignment));
  return upcoming.get(assignment);
}

function asReleased(assignment: Assignment): Assignment | undefined {
  const { policy, revision, content, reserved, next } = assignment;
  const frame = { policy, stamp: undefined, order: { to: 'Release' }, cause: 'Rollout' } as const;
  if (next) return { ...frame, ...next };
  if (!waits(assignment)) return undefined;
  // Where the hub does not say, the preview is of the most that a release could do.
  const { remediationAction, undo } = assignment.onRelease ?? { remediationAction: 'enforce' };
  return {
    ...frame,
    revision,
    reserved,
    undo,
    content: { ...content, spec: { ...content.spec, remediationAction } },
  };
}
