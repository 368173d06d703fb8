import { expect, it } from 'vitest';
import { KINDS } from '#api';
import { objectPath } from './paths.js';

it.each(['', '.', '..', 'a/status', '%2e%2e', '\ud800'])('refuses %j as a name or a namespace', (text) => {
  expect(() => objectPath(KINDS.Secret, { namespace: 'ns', name: text })).toThrow('not a valid name');
  expect(() => objectPath(KINDS.Secret, { namespace: text, name: 'a' })).toThrow('namespace');
});

it('ignores a namespace for a cluster-scoped kind', () => {
  expect(objectPath(KINDS.Node, { namespace: 'ns', name: 'a b' })).toBe('/api/v1/nodes/a%20b');
});
