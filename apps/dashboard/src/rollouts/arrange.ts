import type { Rollout } from '#steering/rest';
import { CLUSTER_LOOKS, rolloutLook, sideLooks } from '../ui/looks.js';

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

/** Every name that the page has for where a rollout stands. */
function statesOf(rollout: Rollout): (string | false)[] {
  const { failed, timeOut, skipped } = rollout.summary;
  const { Failed, TimeOut, Skip } = CLUSTER_LOOKS;
  return [
    rollout.reason,
    sectionOf(rollout)?.title ?? false,
    ...Object.entries(STATES).map(([value, { label, matches }]) => value !== '' && matches(rollout) && label),
    ...[rolloutLook(rollout), ...sideLooks(rollout)].map(({ label }) => label),
    failed > 0 && Failed.label,
    timeOut > 0 && TimeOut.label,
    skipped > 0 && Skip.label,
  ];
}

function sectionOf(rollout: Rollout): (typeof SECTIONS)[number] | undefined {
  return SECTIONS.find(({ takes }) => takes(rollout));
}

/** Each word must be somewhere in the rollout's namespace, name, states or message. */
export function matchesSearch(rollout: Rollout, search: string): boolean {
  const { namespace, name, cause, message } = rollout;
  const text = [`${namespace}/${name}`, ...statesOf(rollout), cause, message]
    .filter(Boolean)
    .join(' ')
    .toLowerCase();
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
    rollouts: sorted.filter((rollout) => sectionOf(rollout) === section),
  })).filter((section) => section.rollouts.length > 0);
}
