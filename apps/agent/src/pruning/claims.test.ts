import { expect, it } from 'vitest';
import { row, template } from '../../test/replicas.js';
import { claimsOf } from './claims.js';

const TARGET = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'apps', name: 'web', uid: 'web' };

function naming(metadata: object, complianceType = 'musthave') {
  const objectDefinition = { apiVersion: 'v1', kind: 'ConfigMap', metadata };
  return template('t', { 'object-templates': [{ complianceType, objectDefinition }] }).objectDefinition;
}

const NOT_RUN = { manages: true, evaluated: false };
const raw = (kind, name) =>
  template('t', {
    'object-templates-raw': `- objectDefinition:\n    kind: ${kind}\n    metadata:\n      name: ${name}`,
  }).objectDefinition;

it.each([
  ['has it in raw text, and has not run yet', { definition: raw('ConfigMap', 'web'), ...NOT_RUN }, true],
  ['has another in raw text', { definition: raw('ConfigMap', 'db'), ...NOT_RUN }, false],
  ['may render its name in raw text', { definition: raw('ConfigMap', '{{ .x }}'), ...NOT_RUN }, true],
  ['may render the name of another kind', { definition: raw('Secret', '{{ .x }}'), ...NOT_RUN }, false],
  ['may render its name', { definition: naming({ name: '{{ .x }}' }), ...NOT_RUN }, true],
  ['rendered another name', { definition: naming({ name: '{{ .x }}' }), manages: true }, false],
  ['names it', { definition: naming({ namespace: 'apps', name: 'web' }) }, true],
  ['names a namesake elsewhere', { definition: naming({ namespace: 'other', name: 'web' }) }, false],
  ['forbids it', { definition: naming({ namespace: 'apps', name: 'web' }, 'MustNotHave') }, false],
  [
    'names it with no namespace, and has not run yet',
    { definition: naming({ name: 'web' }), evaluated: false },
    true,
  ],
  [
    'names it in a templated namespace, and has not run yet',
    { definition: naming({ namespace: '{{ .x }}', name: 'web' }), evaluated: false },
    true,
  ],
  ['names it with no namespace, and found it only elsewhere', { definition: naming({ name: 'web' }) }, false],
  [
    'informs on it by name and namespace selector',
    { definition: naming({ name: 'web' }), rows: [row('web')] },
    true,
  ],
  ['informs on all of its kind', { definition: naming({}), rows: [row('web')] }, false],
  ['enforces on all of its kind', { definition: naming({}), rows: [row('web')], manages: true }, true],
  [
    'found it where it should not be',
    { rows: [row('web', {}, { reason: 'Resource found but should not exist' })], manages: true },
    false,
  ],
])('a template that %s', (_, claimant, claimed) => {
  expect(claimsOf([{ manages: false, rows: [], evaluated: true, ...claimant }])(TARGET)).toBe(claimed);
});
