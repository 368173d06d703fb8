import { describe, expect, it } from 'vitest';
import { InputChecker } from './input-checker.js';
import { inputVersion, nameSelector } from './inputs.js';

const one = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'policies', name: 'settings' };
const many = { ...one, name: undefined };
const overrides = { ...many, apiVersion: 'tranche.dev/v1alpha1', kind: 'PolicyOverride' };
const [a, b] = ['a', 'b'].map((uid) => ({ uid, generation: 1, resourceVersion: '5' }));

describe('an input', () => {
  it.each([
    ['an unchanged object', one, [a], [a], true],
    ['a rewritten object', one, [a], [{ ...a, resourceVersion: '6' }], false],
    ['an object that is still missing', one, [], [], true],
    ['an object that has appeared', one, [], [a], false],
    ['an object that may not be read', one, [a], undefined, true],
    ['a collection in another order', many, [a, b], [b, a], true],
    ['a collection that lost an object', many, [a, b], [a], false],
    ['an override whose status was written', overrides, [a], [{ ...a, resourceVersion: '6' }], true],
    ['an edited override', overrides, [a], [{ ...a, generation: 2 }], false],
  ])('of %s', async (_, target, then, now, current) => {
    const input = { ...target, version: inputVersion(target, then) };
    expect(await new InputChecker(async () => now).areCurrent([input], 0)).toBe(current);
  });
});

it('keeps a name from adding terms to a field selector', () => {
  expect(nameSelector('a,type=b')).toBe('metadata.name=a\\,type\\=b');
});
