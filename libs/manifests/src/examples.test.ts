import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { validate } from '#api/schemas';
import { readManifests } from './index.js';

it('finds every example valid, and the templates of its policies too', async () => {
  const folder = fileURLToPath(new URL('../../../examples', import.meta.url));
  const templates = (await readManifests([folder], { recursive: true }))
    .flatMap(({ object }) => object.spec?.['policy-templates'] ?? [])
    .map(({ objectDefinition }) => structuredClone(objectDefinition));
  // It is valid only inside a Policy.
  for (const { spec } of templates)
    if (spec.remediationAction === 'informOnly') spec.remediationAction = 'inform';

  expect(templates).not.toEqual([]);
  expect(templates.flatMap((template) => validate(template))).toEqual([]);
});
