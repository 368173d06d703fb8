import type { KubeObject, Resource } from '#api';

/** What was found or done. The texts are OCM's, which users' alerts match on. */
export interface Outcome {
  compliant: boolean;
  /** The reason of the entry's condition. */
  reason: string;
  /** The reason of the object's row in `relatedObjects`. */
  rowReason: string;
  text: string;
  /** The text is a whole message, not a phrase to follow the objects' names. */
  standsAlone?: boolean;
}

const MUST_HAVE_MISSING = 'K8s does not have a `must have` object';

function usual(compliant: boolean, text: string, reason: string, rowReason = reason): Outcome {
  return { compliant, text, reason, rowReason };
}

/** In the order in which a message lists them. */
export const OUTCOMES = {
  asSpecified: usual(
    true,
    'found as specified',
    'K8s `must have` object already exists',
    'Resource found as expected',
  ),
  created: usual(true, 'was created successfully', 'K8s creation success'),
  updated: usual(true, 'was updated successfully', 'K8s update success'),
  deleted: usual(true, 'was deleted successfully', 'K8s deletion success'),
  notFound: usual(false, 'not found', MUST_HAVE_MISSING, 'Resource not found but should exist'),
  notAsSpecified: usual(
    false,
    'found but not as specified',
    MUST_HAVE_MISSING,
    'Resource found but does not match',
  ),
  missingAsExpected: usual(
    true,
    'missing as expected',
    'K8s `must not have` object already missing',
    'Resource not found as expected',
  ),
  found: usual(false, 'found', 'K8s has a `must not have` object', 'Resource found but should not exist'),
};

export const CREATION_ERROR = 'K8s creation error';
export const UPDATE_ERROR = 'K8s update template error';
export const DELETION_ERROR = 'K8s deletion error';
export const TEMPLATE_ERROR = 'Error processing template';

export function violation(reason: string, text: string): Outcome {
  return { compliant: false, reason, rowReason: reason, text, standsAlone: true };
}

export function notification(reason: string, text: string): Outcome {
  return { ...violation(reason, text), compliant: true };
}

/** The outcome for one object, for one search, or for a whole entry. */
export interface Finding {
  outcome: Outcome;
  /** What was so before the policy tried to act. It is logged first. */
  before?: Outcome;
  /** Absent when the finding is about no object, and so gives no row. */
  subject?: Subject;
  /** The object as last seen. A row can be pruned only if it has one. */
  live?: KubeObject;
  /** The object may hold secrets, so only its name may be shown. */
  sensitive?: boolean;
  /** The object has a row, but the message leaves out its name. */
  unlisted?: boolean;
  diff?: string;
  /** The paths at which the object differs. */
  fields?: string[];
  loggedDiff?: string;
  matchesAfterDryRun?: boolean;
  /** Enforcing cannot put this right. */
  refused?: boolean;
}

export interface Subject {
  resource: Resource;
  namespace?: string;
  /** Absent for a search. */
  name?: string;
}

/** How an error message names an object: `configmaps [app] in namespace web`. */
export function describeSubject({ resource, name, namespace }: Subject): string {
  return [resource.plural, name && `[${name}]`, namespace && `in namespace ${namespace}`]
    .filter(Boolean)
    .join(' ');
}

/** The policy is at fault, or may not read what it needs: which objects it names is unknown. */
export class PolicyFault extends Error {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}
