// Generated objects and edits, for the property that a release and its rollback leave every object as it was.
import fc from 'fast-check';
import { KINDS } from '#api';
import { crd, mustHave, object } from './scenario.js';

export const WIDGET = crd('undo.example.com', 'Widget');

const word = fc.constantFrom('a', 'b', 'c');
const some = (model) => fc.record(model, { requiredKeys: [], noNullPrototype: true });
const listOf = (item, selector?) => fc.uniqueArray(item, { minLength: 1, maxLength: 3, selector });
const words = fc.dictionary(word, word, { minKeys: 1, noNullPrototype: true });
const named = (model) =>
  listOf(
    fc.tuple(word, some(model)).map(([name, rest]) => ({ name, ...rest })),
    ({ name }) => name,
  );

const container = { image: word, env: named({}), args: listOf(word) };
const deployment = fc
  .tuple(named(container), some({ replicas: fc.nat(3), minReadySeconds: fc.nat(2) }))
  .map(([containers, rest]) => ({
    ...rest,
    selector: { matchLabels: { app: 'web' } },
    template: {
      metadata: { labels: { app: 'web' } },
      spec: { containers: containers.map((each) => ({ image: 'app', ...each })) },
    },
  }));
const widget = some({
  size: fc.constantFrom(0, 1, 2n ** 62n, 'big'),
  nested: some({ words, deeper: some({ words }) }),
  named: named({ value: word, words }),
  nameless: listOf(fc.record({ from: word }, { noNullPrototype: true }), ({ from }) => from),
  scalars: fc.array(word, { minLength: 1, maxLength: 4 }),
});

const BODIES = [
  [KINDS.ConfigMap, 'one', some({ data: words, metadata: some({ labels: words }) })],
  [KINDS.ConfigMap, 'two', some({ data: words, metadata: some({ annotations: words }) })],
  [WIDGET.resource, 'widget', widget.map((spec) => ({ spec }))],
  [KINDS.Deployment, 'deployment', deployment.map((spec) => ({ spec }))],
] as const;

export const SUBJECTS = BODIES.map(([resource, name]) => ({ resource, name }));

const entryTerms = fc.record({
  complianceType: fc.constantFrom('musthave', 'musthave', 'musthave', 'mustonlyhave', 'mustnothave'),
  recreateOption: fc.constantFrom('None', 'None', 'None', 'Always'),
});
const revision = fc.record({
  entries: fc.tuple(...BODIES.map(([, , body]) => fc.option(fc.tuple(body, entryTerms), { freq: 4 }))),
  pruneObjectBehavior: fc.constantFrom('None', 'DeleteIfCreated', 'DeleteAll'),
  pruneFieldBehavior: fc.constantFrom('None', 'None', 'DeleteIfAdded'),
  template: fc.constantFrom('first', 'first', 'second'),
});
/** Someone else's edit of one of the subjects. */
const meddling = fc.option(fc.record({ subject: fc.nat(2), key: fc.constantFrom('a', 'b', 'theirs') }), {
  freq: 2,
});

export const stories = fc.record({
  found: fc.tuple(...BODIES.map(([, , body]) => fc.option(body, { freq: 3 }))),
  /** Without one, it is a first rollout that is rolled back. */
  good: fc.option(revision),
  failed: fc.array(fc.record({ revision, undoes: fc.boolean(), meddling }), { minLength: 1, maxLength: 3 }),
});

export function objectsOf(bodies, namespace: string) {
  return bodies.flatMap((body, index) => (body ? subjectOf(index, body, namespace) : []));
}

export function templatesOf({ entries, template, ...spec }, namespace: string) {
  const listed = entries.flatMap((entry, index) =>
    entry ? { objectDefinition: subjectOf(index, entry[0], namespace), ...entry[1] } : [],
  );
  return [mustHave(`${namespace}-${template}`, [], { ...spec, 'object-templates': listed })];
}

function subjectOf(index: number, body, namespace: string) {
  return object(SUBJECTS[index]!.resource, `${namespace}/${SUBJECTS[index]!.name}`, body);
}

/** Whatever they write reads `theirs`: a key's value, or an item of the widget's named list. */
export function meddled(live, key: string) {
  if (live.kind === 'ConfigMap') return { ...live, data: { ...live.data, [key]: 'theirs' } };
  const others = (live.spec?.named ?? []).filter(({ name }) => name !== 'theirs');
  return { ...live, spec: { ...live.spec, named: [...others, { name: 'theirs' }] } };
}

/** An object without what the server sets, and without the places that someone else has written to. */
export function essenceOf(live, meddledKeys: string[] = []) {
  if (!live) return undefined;
  const { metadata, status, ...body } = structuredClone(live);
  for (const key of meddledKeys) delete body.data?.[key];
  if (body.spec?.named) body.spec.named = body.spec.named.filter(({ name }) => name !== 'theirs');
  const essence = { ...body, labels: metadata.labels, annotations: metadata.annotations };
  return meddledKeys.length > 0 ? withoutEmpties(essence) : essence;
}

function withoutEmpties(value) {
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.length > 0 ? value : undefined;
  const kept = Object.entries(value)
    .map(([key, item]) => [key, withoutEmpties(item)])
    .filter(([, item]) => item !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
