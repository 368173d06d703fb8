import { expect, it } from 'vitest';
import { readStrategy } from './strategy.js';
import { cutWaves } from './waves.js';

/** `placement('east', 'canary:a prod:b,c :d')`, where the last group has no name. */
function placement(name, text) {
  const all = text.split(' ').map((part) => part.split(':'));
  const groups = all
    .filter(([, clusters]) => clusters)
    .map(([group, clusters], index) => ({ index, name: group, clusters: clusters.split(',') }));
  return { name, groups, declaredGroups: [...new Set(all.map(([group]) => group).filter(Boolean))] };
}

const cut = (placements, mandatoryDecisionGroups = []) =>
  cutWaves(
    readStrategy({ type: 'ProgressivePerGroup', progressivePerGroup: { mandatoryDecisionGroups } }),
    placements,
  );

it.each([
  [
    'pieces of a group',
    [placement('p', 'canary:a prod:c,b prod:d :e')],
    [],
    'canary:a prod/1:b,c prod/2:d ungrouped:e',
  ],
  ['placements by name', [placement('2-prod', ':b'), placement('1-test', ':a')], [], '1-test:a 2-prod:b'],
  ['a cluster in two belongs to the first', [placement('a', 'x:c'), placement('b', 'y:c,d')], [], 'x:c y:d'],
  [
    'a mandatory group claims it first',
    [placement('a', 'x:c,d'), placement('b', 'y:c')],
    [{ groupName: 'y' }],
    'y:c x:d',
  ],
  [
    'one group name in two placements',
    [placement('east', 'canary:a prod:b'), placement('west', 'canary:c prod:d')],
    [{ groupName: 'canary' }],
    'east/canary:a west/canary:c east/prod:b west/prod:d',
  ],
])('orders and names %s', (_, placements, mandatory, expected) => {
  const { waves, blockers } = cut(placements, mandatory);
  const filled = waves.filter(({ clusters }) => clusters.length > 0);
  expect(filled.map(({ name, clusters }) => `${name}:${clusters}`).join(' ')).toBe(expected);
  expect(blockers).toEqual([]);
});

it('makes an empty group before a mandatory index mandatory too, since the indexes have shifted', () => {
  const { waves } = cut([placement('p', 'test: canary:a prod:b')], [{ groupIndex: 1 }]);
  expect(waves.filter(({ mandatory }) => mandatory).map(({ name }) => name)).toEqual(['test', 'prod']);
});

it('refuses more waves than a record can hold', () => {
  const text = Array.from({ length: 501 }, (_, index) => `prod:c${index}`).join(' ');
  expect(cut([placement('p', text)]).blockers[0].message).toContain('501 waves and the limit is 500');
});
