import { describe, expect, it } from 'vitest';
import { withExactness } from '#api';
import { configMap, copyOf, dataPolicy, override } from '../test/builders.js';

const ID = 1234567890123456789n;
const setId = (value, rest = {}) =>
  override('o', { patch: [{ op: 'add', path: '/data/id', value }], ...rest });

describe('a 64-bit integer reaches the copy', () => {
  const read = '(lookup "v1" "ConfigMap" "" "ids").data.id';
  it.each([
    ['as written', { id: ID }, []],
    ['beside a template that spans fields', { id: ID, '{{hub "k" hub}}': 'v' }, []],
    ['through toInt', { id: `{{hub "${ID}" | toInt hub}}` }, []],
    ['from a look-up', { id: `{{hub ${read} | toInt hub}}` }, [configMap('ids', { id: ID })]],
    ['from an override', {}, [setId(ID)]],
    ["from an override's template", { old: ID - 1n }, [setId('{{ add1 .Target.data.old | toInt }}')]],
    [
      'past a match on its neighbour',
      { id: ID },
      [setId(0, { match: [{ select: '$.data.id', matchValue: ID + 1n }] })],
    ],
  ])('%s', async (_, data, hub) => {
    expect((await copyOf(dataPolicy(data), hub)).data.id).toBe(ID);
  });
});

describe.each([
  ['a Policy', (id) => dataPolicy({ id }), (source) => copyOf(source)],
  ['a PolicyOverride', setId, (source) => copyOf(dataPolicy({}), [source])],
])('%s with a 64-bit integer', (_, make, render) => {
  const at = (generation, id, status) => {
    const source = make(id);
    return { ...source, metadata: { ...source.metadata, generation }, status };
  };
  const observed = (source) => ({
    ...source,
    status: {
      observedGeneration: source.metadata.generation,
      conditions: withExactness(source.status?.conditions ?? [], source, 0),
    },
  });

  it('keeps the revision and the content that 0.1.0 gave it, says so, and is exact after an edit', async () => {
    const { revision } = await render(make(Number(ID)));
    const stored = at(1, ID, { observedGeneration: 1 });
    for (const source of [stored, observed(stored)]) {
      expect(await render(source)).toMatchObject({ revision, data: { id: 1234567890123456800n } });
    }
    expect(observed(stored).status.conditions).toMatchObject([{ type: 'ExactIntegers', status: 'False' }]);

    const edited = at(2, ID, observed(stored).status);
    const exact = await render(edited);
    expect([exact.revision === revision, exact.data.id]).toEqual([false, ID]);
    expect((await render(observed(edited))).revision).toBe(exact.revision);
  });

  it('gets a new revision for a change of the last digit', async () => {
    const first = observed(at(1, ID, undefined));
    const second = observed(at(2, ID + 1n, first.status));
    expect((await render(first)).revision).not.toBe((await render(second)).revision);
    expect((await render(second)).data.id).toBe(ID + 1n);
  });
});
