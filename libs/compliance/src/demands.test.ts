import { expect, it } from 'vitest';
import { Place } from './comparison/place.js';
import { contestedFields, settingsOf } from './demands.js';

const live = { apiVersion: 'v1', kind: 'Thing', metadata: { name: 'web' }, spec: { size: 1 } };

function demand(body, type = 'musthave', secrecy = 'none') {
  const exact = type === 'mustonlyhave';
  const definition = { apiVersion: 'v1', kind: 'Thing', metadata: { name: 'web' }, ...body };
  return { entry: { type }, definition, exact, exactMetadata: exact, live, secrecy, place: new Place() };
}
const containers = (...list) => ({ spec: { containers: list } });

it.each([
  ['different values', demand({ spec: { size: 2 } }), demand({ spec: { size: 3 } }), ['spec.size']],
  ['different fields', demand({ spec: { size: 2 } }), demand({ spec: { colour: 'red' } }), []],
  [
    'one quantity in two spellings',
    demand({ spec: { sizeLimit: '1Gi' } }),
    demand({ spec: { sizeLimit: '1024Mi' } }),
    [],
  ],
  ['items of one list', demand({ spec: { hosts: ['a'] } }), demand({ spec: { hosts: ['b'] } }), []],
  [
    'one named item',
    demand(containers({ name: 'app', image: 'v1' })),
    demand(containers({ name: 'proxy', image: 'v9' }, { name: 'app', image: 'v2' })),
    ['spec.containers[app].image'],
  ],
  [
    'a field that mustonlyhave leaves out',
    demand({ spec: { size: 2 } }, 'mustonlyhave'),
    demand({ spec: { colour: 'red' } }),
    ['spec.colour'],
  ],
  [
    'a field that mustonlyhave has too',
    demand({ spec: { size: 2, colour: 'red' } }, 'mustonlyhave'),
    demand({ spec: { colour: 'red' } }),
    [],
  ],
  ['musthave and mustnothave', demand({}), demand({}, 'mustnothave'), ['whether it exists']],
  ['mustnothave twice', demand({}, 'mustnothave'), demand({}, 'mustnothave'), []],
])('finds what is contested over %s, in either order', (_, first, second, fields) => {
  expect(contestedFields(first, second)).toEqual(fields);
  expect(contestedFields(second, first)).toEqual(fields);
});

it("masks a Secret's data, and everything once a template has read one", () => {
  const body = { type: 'Opaque', stringData: { password: 'hunter2' } };
  const values = (secrecy) =>
    settingsOf(demand(body, 'musthave', secrecy)).map(({ field, value }) => `${field}=${value}`);
  expect(values('data')).toEqual(['type=Opaque', 'stringData.password=***']);
  expect(values('anywhere')).toEqual(['type=***', 'stringData.password=***']);
});
