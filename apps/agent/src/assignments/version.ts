import { digest } from '#api';
import type { Assignment } from '#protocol';

const versions = new WeakMap<Assignment, string>();

/** Changes with all that an evaluation depends on. Labels, annotations and the strategy do not count. */
export function versionOf(assignment: Assignment): string {
  let version = versions.get(assignment);
  if (!version) {
    const { rolloutStrategy, ...spec } = assignment.content.spec;
    version = digest([assignment.stamp, assignment.order, spec]);
    versions.set(assignment, version);
  }
  return version;
}

export function waits({ order }: Assignment): boolean {
  return order.to === 'Wait';
}
