import { expect, it } from 'vitest';
import { run, where } from '../test/builders.js';

const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const terms = (count) => ({ matchExpressions: many(count, (n) => ({ key: `k${n}`, operator: 'Exists' })) });

it.each([
  [{ predicates: many(201, () => ({})) }, 'spec.predicates: has 201 entries'],
  [{ tolerations: many(201, () => ({ operator: 'Exists' })) }, 'spec.tolerations: has 201 entries'],
  [where({ labelSelector: terms(101) }), 'labelSelector: has 101 terms'],
  [where({ claimSelector: terms(10_001) }), 'spec: has 10001 selector terms'],
  [where({ celSelector: { celExpressions: many(201, () => 'true') } }), '201 CEL expressions'],
  [where({ celSelector: { celExpressions: many(10, () => ' '.repeat(4000)) } }), '40000 characters of CEL'],
])('refuses an oversized Placement (%#)', (spec, mistake) => {
  expect(run(spec, []).mistake).toContain(mistake);
});
