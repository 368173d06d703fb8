// Rulings as OCM words and stores them.
import { compareNames, printable, setCondition } from '#api';
import type { ConditionUpdate, KubeObject, OperatorPolicy, OperatorPolicyStatus, RelatedObject } from '#api';
import type { Verdict } from '../status.js';
import type { Intent } from './intent.js';
import { CONDITION_TYPES, conditionOf, unmet, type Part, type Ruling } from './ruling.js';

const MAX_MESSAGE_CHARACTERS = 4096;
const MAX_HISTORY = 10;
const PARTS = Object.keys(CONDITION_TYPES) as Part[];

export interface Summary {
  compliant: Verdict;
  message: string;
}

export function summaryOf(intent: Intent, rulings: readonly Ruling[]): Summary {
  return summary(counted(intent, rulings));
}

/** Only what makes the policy NonCompliant. */
export function violationsIn(intent: Intent, rulings: readonly Ruling[]): string | undefined {
  const broken = counted(intent, rulings).filter(({ isMet }) => !isMet);
  return printable(broken.map(({ message }) => message).join(', '), MAX_MESSAGE_CHARACTERS) || undefined;
}

function counted({ tolerates }: Intent, rulings: readonly Ruling[]): Ruling[] {
  return PARTS.flatMap((part) => rulings.filter((ruling) => ruling.part === part)).filter(
    ({ part, isMet }) =>
      part === 'Deprecations' ? !tolerates.deprecationsPresent : part !== 'MinorChannel' || !isMet,
  );
}

/** Of rulings that all count. */
export function summary(rulings: readonly Ruling[]): Summary {
  const compliant = rulings.every(({ isMet }) => isMet) ? 'Compliant' : 'NonCompliant';
  const text = rulings.map(({ message }) => message).join(', ');
  return { compliant, message: printable(`${compliant}; ${text}`, MAX_MESSAGE_CHARACTERS) };
}

/** The first says why the policy is invalid. */
export function invalidRulings(message: string): Ruling[] {
  const unknown = PARTS.slice(1, PARTS.indexOf('Deprecations')).map((part): Ruling => ({
    ...unmet(
      part,
      'InvalidPolicySpec',
      `the status of the ${part} could not be determined because the policy is invalid`,
    ),
    condition: { type: CONDITION_TYPES[part], status: 'Unknown' },
  }));
  return [unmet('Policy', 'InvalidPolicySpec', message), ...unknown];
}

export interface Conclusion extends Summary {
  rulings: readonly Ruling[];
  /** Oldest first, and without the present one. */
  earlierMessages: readonly string[];
  created: readonly KubeObject[];
}

export function statusOf(
  { metadata, status: before = {} }: OperatorPolicy,
  { compliant, message, rulings, earlierMessages, created }: Conclusion,
  nowMs: number,
): OperatorPolicyStatus {
  const overall: ConditionUpdate = {
    type: 'Compliant',
    status: compliant === 'Compliant' ? 'True' : 'False',
    reason: compliant,
    message,
  };
  const conditions = [overall, ...rulings.map(conditionOf)]
    .flatMap((update) =>
      setCondition(before.conditions, update, nowMs).filter(({ type }) => type === update.type),
    )
    .sort((a, b) => compareNames(a.type, b.type));

  const history = [...(before.history ?? [])];
  // OCM's type for this time needs microseconds.
  const lastTimestamp = new Date(nowMs).toISOString().replace('Z', '000Z');
  for (const text of [...earlierMessages, message])
    if (text !== history[0]?.message) history.unshift({ lastTimestamp, message: text });

  const rows = rulings.flatMap((ruling) => ruling.rows);
  return {
    compliant,
    observedGeneration: metadata.generation,
    conditions,
    // An invalid policy keeps its rows, which tell where its Subscription is.
    relatedObjects:
      rows.length > 0
        ? withOrigins(rows, before.relatedObjects ?? [], created)
        : (before.relatedObjects ?? []),
    history: history.slice(0, MAX_HISTORY),
  };
}

function withOrigins(
  rows: RelatedObject[],
  before: RelatedObject[],
  created: readonly KubeObject[],
): RelatedObject[] {
  const own = new Set([
    ...before.flatMap(({ properties }) => (properties?.createdByPolicy && properties.uid) || []),
    ...created.flatMap(({ metadata }) => metadata.uid ?? []),
  ]);
  return rows
    .map((row) =>
      own.has(row.properties?.uid ?? '')
        ? { ...row, properties: { ...row.properties, createdByPolicy: true } }
        : row,
    )
    .sort(
      ({ object: a }, { object: b }) =>
        compareNames(a.kind, b.kind) || compareNames(a.metadata.name, b.metadata.name),
    );
}
