import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { customResourceDefinitions } from './definitions.js';
import { crdToYaml } from './yaml.js';

const folder = fileURLToPath(new URL('../../../../deploy/crds', import.meta.url));
const crds = customResourceDefinitions();

describe('deploy/crds (refresh it with `npm run crds`)', () => {
  it.each(crds)('is up to date for $spec.names.kind', async (crd) => {
    await expect(crdToYaml(crd)).toMatchFileSnapshot(`${folder}/${crd.metadata.name}.yaml`);
  });

  it('holds nothing else', () => {
    const expected = crds.map((crd) => `${crd.metadata.name}.yaml`);
    expect(expected).toEqual(expect.arrayContaining(readdirSync(folder)));
  });
});

function undescribed(schema, path) {
  const own = Object.entries(schema.properties ?? {}).flatMap(([name, field]) => [
    ...(field.description ? [] : [`${path}.${name}`]),
    ...undescribed(field, `${path}.${name}`),
  ]);
  const inner = schema.items ?? schema.additionalProperties;
  return inner ? [...own, ...undescribed(inner, path)] : own;
}

it.each(crds)('describes every field of $spec.names.kind for kubectl explain', (crd) => {
  expect(undescribed(crd.spec.versions[0].schema.openAPIV3Schema, '')).toEqual(['.metadata']);
});
