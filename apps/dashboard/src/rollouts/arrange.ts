import type { Rollout } from '#steering/rest';
import { rolloutLook } from '../ui/looks.js';

/** Each rollout is in the first section that takes it. */
const SECTIONS = [
  { title: 'Needs a person', takes: ({ needsPerson }: Rollout) => needsPerson },
  { title: 'In progress', takes: isUnderWay },
  { title: 'At rest', takes: () => true },
];

/** The values of the `state` filter. A rollout can match more than one. */
export const STATES: Record<string, { label: string; matches: (rollout: Rollout) => boolean }> = {
  '': { label: 'All', matches: () => true },
  'needs-person': { label: 'Needs a person', matches: ({ needsPerson }) => needsPerson },
  failed: { label: 'Failed', matches: ({ rolloutStatus }) => rolloutStatus === 'Failed' },
  progressing: { label: 'Progressing', matches: isUnderWay },
  succeeded: { label: 'Succeeded', matches: ({ rolloutStatus }) => rolloutStatus === 'Succeeded' },
};

/** A policy that is disabled or placed nowhere never finishes, but nothing is happening to it. */
function isUnderWay(rollout: Rollout): boolean {
  return rollout.rolloutStatus === 'Progressing' && rolloutLook(rollout).tone !== 'idle';
}

/** Each word must be somewhere in the rollout's namespace, name, reason or message. */
export function matchesSearch(rollout: Rollout, search: string): boolean {
  const { namespace, name, reason, message } = rollout;
  const text = `${namespace}/${name} ${reason} ${rolloutLook(rollout).label} ${message}`.toLowerCase();
  const words = search.toLowerCase().split(/\s+/);
  return words.every((word) => text.includes(word));
}

/** The sections that are not empty. In each, failures come first, and then the newest. */
export function arrange(rollouts: readonly Rollout[]): { title: string; rollouts: Rollout[] }[] {
  const sorted = rollouts.toSorted(
    (a, b) =>
      Number(b.rolloutStatus === 'Failed') - Number(a.rolloutStatus === 'Failed') ||
      (b.startedAt ?? '').localeCompare(a.startedAt ?? '') ||
      a.namespace.localeCompare(b.namespace) ||
      a.name.localeCompare(b.name),
  );
  return SECTIONS.map((section) => ({
    title: section.title,
    rollouts: sorted.filter((rollout) => SECTIONS.find(({ takes }) => takes(rollout)) === section),
  })).filter((section) => section.rollouts.length > 0);
}
