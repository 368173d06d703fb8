import { compareNames } from '#api';
import { OUTCOMES, type Finding, type Outcome } from '../findings.js';

const MAX_MESSAGE_BYTES = 4096;
const TRUNCATED = '...[truncated]';

/** The condition of one entry. */
export interface Summary {
  compliant: boolean;
  reason: string;
  message: string;
}

/** Words one entry's findings. If any is a violation, only the violations are told. */
export function summarise(findings: readonly Finding[]): Summary {
  const compliant = findings.every(({ outcome }) => outcome.compliant);
  const told = findings.filter(({ outcome }) => outcome.compliant === compliant);
  const usual = Object.values(OUTCOMES).filter((outcome) =>
    told.some((finding) => finding.outcome === outcome),
  );
  const others = told
    .map(({ outcome }) => outcome)
    .filter(({ standsAlone }) => standsAlone)
    .sort((a, b) => compareNames(a.reason, b.reason) || compareNames(a.text, b.text));

  const reasons = [...usual.map(({ reason }) => reason), ...new Set(others.map(({ reason }) => reason))];
  const texts = [...usual.flatMap((outcome) => phrases(outcome, told)), ...others.map(({ text }) => text)];
  return { compliant, reason: reasons.join('; '), message: truncate(texts.join('; ')) };
}

/** `pods [a, b] not found in namespaces: x, y`: names that share their namespaces share a phrase. */
function phrases(outcome: Outcome, findings: readonly Finding[]): string[] {
  const alike = findings.filter((finding) => finding.outcome === outcome);
  const plural = alike[0]?.subject?.resource.plural ?? '';
  const namespacesByName = groupSorted(
    alike.map(({ subject, unlisted }) => [(!unlisted && subject?.name) || '', subject?.namespace ?? '']),
  );
  const namesByPlace = groupSorted([...namespacesByName].map(([name, all]) => [placeOf(all), name]));
  return [...namesByPlace]
    .map(([place, names]) => {
      const list = names.filter(Boolean).join(', ');
      return `${plural}${list && ` [${list}]`} ${outcome.text}${place}`;
    })
    .sort(compareNames);
}

function groupSorted(pairs: [key: string, value: string][]): Map<string, string[]> {
  const groups = new Map<string, Set<string>>();
  for (const [key, value] of pairs) groups.set(key, (groups.get(key) ?? new Set<string>()).add(value));
  return new Map([...groups].map(([key, values]) => [key, [...values].sort(compareNames)]));
}

function placeOf(namespaces: string[]): string {
  if (namespaces.length > 1) return ` in namespaces: ${namespaces.join(', ')}`;
  return namespaces[0] ? ` in namespace ${namespaces[0]}` : '';
}

export function truncate(message: string): string {
  if (Buffer.byteLength(message) <= MAX_MESSAGE_BYTES) return message;
  // encodeInto never splits a character.
  const { read } = new TextEncoder().encodeInto(
    message,
    new Uint8Array(MAX_MESSAGE_BYTES - TRUNCATED.length),
  );
  return message.slice(0, read) + TRUNCATED;
}
