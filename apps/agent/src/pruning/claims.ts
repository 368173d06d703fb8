import { isKind, KINDS, OLM_KINDS, type RelatedObject, type Unstructured } from '#api';
import { manages, objectKey, type PruneTarget } from '#compliance';
import { recordOf, recordsOf, textOf } from '../fields.js';

/** A template that may still want an object which another one is about to prune. */
export interface Claimant {
  /** Absent if its policy has dropped it. */
  definition?: Unstructured;
  /** It enforces, or will once it is released. An inform template claims only what it names outright. */
  manages: boolean;
  rows: RelatedObject[];
  /** Whether `rows` comes from this definition. If not, a name with no namespace stands for all of them. */
  evaluated: boolean;
}

const ANY_NAMESPACE = '*';

/** Tells which objects the claimants want to exist. In doubt it says yes: a leftover is the lesser harm. */
export function claimsOf(claimants: Claimant[]): (target: PruneTarget) => boolean {
  const keys = new Set(claimants.flatMap(claimedKeys));
  const unread = claimants.flatMap(({ definition, manages: isManager, evaluated }) =>
    definition && isManager && !evaluated ? unrenderedTexts(definition) : [],
  );
  return (target) =>
    keys.has(objectKey(target)) ||
    keys.has(anywhere(target)) ||
    unread.some((text) => mayName(text, target)) ||
    claimants.some(
      ({ definition, manages: isManager }) => definition && isManager && operatorNeeds(definition, target),
    );
}

/** An OperatorPolicy may take over from a template that prunes. What it leaves unnamed or templated could be any. */
function operatorNeeds(definition: Unstructured, target: PruneTarget): boolean {
  const { complianceType, subscription, operatorGroup } = recordOf(definition.spec);
  if (!isKind(definition, KINDS.OperatorPolicy) || complianceType === 'mustnothave') return false;
  const mayBe = (written: unknown, actual = ''): boolean =>
    !written || textOf(written).includes('{{') || written === actual;
  const { name, namespace } = recordOf(subscription);
  const isNamed = isKind(target, OLM_KINDS.Subscription)
    ? mayBe(name, target.name)
    : isKind(target, OLM_KINDS.OperatorGroup) && mayBe(recordOf(operatorGroup).name, target.name);
  return isNamed && mayBe(namespace, target.namespace);
}

/** Raw text, and entries with templated names: only an evaluation can tell what they name. */
function unrenderedTexts(definition: Unstructured): string[] {
  const templated = namedObjects(definition).filter(({ name }) => name.includes('{{'));
  return [
    textOf(recordOf(definition.spec)['object-templates-raw']),
    ...templated.map(({ kind, name }) => `kind: ${kind}\nname: ${name}`),
  ];
}

function mayName(text: string, { kind, name }: PruneTarget): boolean {
  return text.includes(kind) && (text.includes(name) || /\bname"?:[^\n]{0,300}\{\{/.test(text));
}

function claimedKeys({ definition, manages: isManager, rows, evaluated }: Claimant): string[] {
  const named = definition ? namedObjects(definition) : [];
  const names = new Set(named.map(anywhere));
  const related = rows
    .filter(manages)
    .map(({ object: { metadata, ...type } }) => ({ ...type, ...metadata, uid: '' }))
    .filter((target) => isManager || names.has(anywhere(target)));
  return [
    ...related.map(objectKey),
    ...named.map((target) => (target.namespace || evaluated ? objectKey(target) : anywhere(target))),
  ];
}

function anywhere(target: PruneTarget): string {
  return objectKey({ ...target, namespace: ANY_NAMESPACE });
}

function namedObjects(definition: Unstructured): PruneTarget[] {
  if (!isKind(definition, KINDS.ConfigurationPolicy)) return [];
  return recordsOf(recordOf(definition.spec)['object-templates'])
    .filter(({ complianceType }) => textOf(complianceType).toLowerCase() !== 'mustnothave')
    .map(({ objectDefinition }) => {
      const { apiVersion, kind, metadata } = recordOf(objectDefinition);
      const { name, namespace } = recordOf(metadata);
      const place = textOf(namespace).includes('{{') ? '' : textOf(namespace);
      return {
        apiVersion: textOf(apiVersion),
        kind: textOf(kind),
        name: textOf(name),
        namespace: place,
        uid: '',
      };
    });
}
