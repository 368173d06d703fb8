// What a preview may show of an object, by all the entries that name it.
import { isKind, KINDS, printable, stringifyJson, type KubeObject } from '#api';
import { hasTemplate } from '#templates';
import { isRedacted, recordedDiff, shownFields, type Disclosure } from './comparison/diff.js';
import { foldStringData } from './comparison/objects.js';
import { residueOf } from './comparison/residue.js';
import type { Demand } from './demands.js';

const SHOWN_LINES = 200;
const MAX_LINE_LENGTH = 1000;
/** The most reticent first. An entry that says nothing leaves it to the kind. */
const RECORD_DIFFS = ['None', 'Log', undefined, 'InStatus'];

export interface Shown {
  diff?: string;
  fields?: string[];
}

export interface Audience {
  demands: readonly Demand[];
  /** Some template has put a secret into the object, or would. */
  holdsSecret: boolean;
}

export function showChange(before: KubeObject | undefined, after: KubeObject, audience: Audience): Shown {
  const disclosure = disclosureOf(after, audience);
  const { recordDiff, secrecy } = disclosure;
  // A new ConfigMap holds only what the policy spells out, which whoever sees its report can read anyway.
  const isSpeltOut =
    !before &&
    isKind(after, KINDS.ConfigMap) &&
    secrecy === 'none' &&
    !recordDiff &&
    isLiteral(audience.demands);
  const terms = isSpeltOut ? { secrecy, recordDiff: 'InStatus' } : disclosure;
  const { diff, fields } = recordedDiff(before && authored(before), authored(after), terms, SHOWN_LINES);
  return { diff, fields };
}

/** What the `old` entries asked of an object that it keeps, though the audience's no longer do. */
export function showResidue(
  old: readonly Demand[],
  object: KubeObject,
  audience: Audience,
): Shown | undefined {
  const residue = old.flatMap((each) => residueOf(each, audience.demands, object));
  if (residue.length === 0) return undefined;
  const disclosure = disclosureOf(object, { ...audience, demands: [...old, ...audience.demands] });
  const fields = shownFields(
    residue.map(([path]) => path),
    disclosure,
  );
  if (!fields || disclosure.secrecy !== 'none' || isRedacted(object, disclosure)) return { fields };
  const lines = residue.map(([path, value]) =>
    printable(` ${path}: ${stringifyJson(value)}`, MAX_LINE_LENGTH),
  );
  return { fields, diff: lines.slice(0, SHOWN_LINES).join('\n') };
}

function disclosureOf(object: KubeObject, { demands, holdsSecret }: Audience): Disclosure {
  const anywhere = holdsSecret || demands.some(({ secrecy }) => secrecy === 'anywhere');
  const ranks = demands.map(({ entry }) => RECORD_DIFFS.indexOf(entry.recordDiff));
  return {
    recordDiff: RECORD_DIFFS[Math.min(...ranks)],
    secrecy: anywhere ? 'anywhere' : isKind(object, KINDS.Secret) ? 'data' : 'none',
  };
}

function isLiteral(demands: readonly Demand[]): boolean {
  return (
    demands.length > 0 &&
    demands.every(({ entry }) => !entry.rendered && !hasTemplate(entry.definition, 'managed'))
  );
}

/** Without what the server sets, which differs from one cluster and one moment to the next. */
function authored(object: KubeObject): KubeObject {
  const { status, ...body } = (
    isKind(object, KINDS.Secret) ? foldStringData(object) : object
  ) as KubeObject & { status?: unknown };
  const { uid, resourceVersion, creationTimestamp, ...metadata } = object.metadata;
  return { ...body, metadata };
}
