// What an undo says of the things that it leaves. No text here holds a value of an object.
import { KINDS, sameJson, type ObjectDiff } from '#api';
import type { ObjectRef, Remnant } from '#compliance';

const MAX_LEFTOVERS = 50;
const MAX_PATHS = 5;
const MAX_REASON_CHARACTERS = 600;

const NO_WAY_BACK =
  'An upgraded operator cannot go back: release a policy that allows this version or a later one, or uninstall it and install the old one.';

export const REASONS = {
  Adopted:
    'Not deleted, because someone else has changed it since it was created. Delete it if nobody needs it.',
  Replaced: 'Not restored, because someone else has made another of this name. Check that one.',
  Kept: 'Not deleted, because it may hold data. Delete it if it holds nothing that you need.',
  Emptied: 'It was deleted, and an undo cannot bring back what it held. Restore that from a backup.',
  Controlled: 'Not restored, because a controller owned it. Check that the controller has made another.',
  Unrecorded: 'Not undone, because the change was too big for the journal. Put it right by hand.',
  Claimed:
    'Not deleted, because another policy wants it. Check that it holds only what that policy asks for.',
  Unsure: 'Not deleted, because a template that cannot be rendered may name it. Delete it if none does.',
  Unserved:
    'Not restored, because the cluster no longer serves its kind. Install its CRD, and make it again.',
  Terminating: 'It is still being deleted. Look at its finalizers, and make it again if it should exist.',
  Foreign:
    'Not deleted, because another controller acts on it. It only informs, where it can. Delete it if nobody needs it.',
  Installed:
    'Not deleted, because an undo never uninstalls an operator. To remove it, release an OperatorPolicy with complianceType: mustnothave.',
  Uninstalled:
    'The operator was uninstalled, and only OLM can bring it back. With a Subscription it installs one again, maybe at another version.',
} as const;

export function reasonFor(remnant: Remnant): string {
  if (remnant.cause === 'Approved')
    return `It was approved, so ${remnant.versions.join(', ') || 'what it installed'} stays. ${NO_WAY_BACK}`;
  if (remnant.cause === 'Upgraded')
    return `The operator was upgraded from ${remnant.from} to ${remnant.to}. ${NO_WAY_BACK}`;
  if (!('paths' in remnant)) return REASONS[remnant.cause];
  const more = remnant.paths.length - MAX_PATHS;
  const paths = remnant.paths.slice(0, MAX_PATHS).join(', ') + (more > 0 ? ` and ${more} more` : '');
  return remnant.cause === 'Edited'
    ? `Someone else has changed ${paths} since, so that was left as it is. Check it, and set it by hand.`
    : `The change to ${paths} was left as it is, because reversing it may destroy data. Check it, and set it by hand.`;
}

export function refused(serverText: string): string {
  return `Not undone. Put it right by hand. The API server refused: ${serverText}`;
}

export function leftover({ apiVersion, kind, metadata }: ObjectRef, reason: string): ObjectDiff {
  const { name, namespace } = metadata;
  return { object: { apiVersion, kind, namespace, name }, reason: reason.slice(0, MAX_REASON_CHARACTERS) };
}

/** One that is about no single object. */
export function policyLeftover(policy: string, reason: string): ObjectDiff {
  return leftover(
    { apiVersion: KINDS.Policy.apiVersion, kind: KINDS.Policy.kind, metadata: { name: policy } },
    reason,
  );
}

/** They name no revision: an agent knows its own copy's, and no command shows that one. */
export const GAPS = {
  TooOld:
    'The journal on this cluster does not reach back to the revision that it returned to: that is too old, or the journal was lost. Check by hand what later revisions added.',
  Incomplete:
    'The journal on this cluster lacks some writes of an abandoned revision: that is too old or too big, or the journal was lost. Check by hand what it added.',
} as const;

const EARLIER = 'From an earlier undo, unless you have seen to it: ';

/** The journal no longer holds the steps behind the earlier ones, so they cannot be checked again. */
export function withEarlier(leftovers: ObjectDiff[], earlier: ObjectDiff[] = []): ObjectDiff[] {
  const still = earlier
    .filter(({ object }) => !leftovers.some((each) => sameJson(each.object, object)))
    .map(({ object, reason = '' }) => ({
      object,
      reason: reason.startsWith(EARLIER) ? reason : EARLIER + reason,
    }));
  return [...leftovers, ...still];
}

/** A report has to fit in a replica. The agent's log has them all. */
export function capped(policy: string, leftovers: ObjectDiff[]): ObjectDiff[] {
  if (leftovers.length <= MAX_LEFTOVERS) return leftovers;
  const rest = `There are ${leftovers.length - MAX_LEFTOVERS + 1} more. The agent's log lists them.`;
  return [...leftovers.slice(0, MAX_LEFTOVERS - 1), policyLeftover(policy, rest)];
}
