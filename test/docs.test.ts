import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { KINDS, ROLLOUT_REASONS } from '#api';
import { validate } from '#api/schemas';
import { parseYamlDocuments } from '#templates/yaml';

const ROOT = new URL('../', import.meta.url);
const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  'examples/README.md',
  ...readdirSync(new URL('docs', ROOT), { recursive: true }).flatMap((file) =>
    file.endsWith('.md') ? `docs/${file}` : [],
  ),
];

const read = (page) => readFileSync(new URL(page, ROOT), 'utf8');

const objectOf = ({ apiVersion, kind }, spec) => ({
  apiVersion,
  kind,
  metadata: { name: 'example', namespace: 'example' },
  spec,
});
const policyWith = (spec) => objectOf(KINDS.Policy, { disabled: false, 'policy-templates': [], ...spec });

/** A fragment is judged inside the object that it is a part of. */
function whole(example) {
  if (example.apiVersion) return example;
  if (example['object-templates'] ?? example['object-templates-raw'])
    return objectOf(KINDS.ConfigurationPolicy, example);
  if (Array.isArray(example) && example[0].complianceType) return whole({ 'object-templates': example });
  if (example.predicates ?? example.decisionStrategy ?? example.tolerations)
    return objectOf(KINDS.Placement, example);
  return policyWith(example.spec ?? example);
}

function withTemplates(object) {
  return [
    object,
    ...(object.spec?.['policy-templates'] ?? []).map(({ objectDefinition }) => objectDefinition),
  ];
}

const anchorsOf = (text) =>
  [...text.matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w\- ]/g, '')
      .replaceAll(' ', '-'),
  );

describe.each(PAGES)('%s', (page) => {
  const text = read(page);

  it('has only YAML examples that the CRDs accept', () => {
    const blocks = [...text.matchAll(/^( *)```yaml\n([^]*?)^\1```/gm)].map(([, indent, body]) =>
      body.replace(new RegExp(`^${indent}`, 'gm'), ''),
    );
    const examples = blocks.flatMap((block) =>
      [...parseYamlDocuments(block)].flatMap(({ value }) => (value ? [value] : [])),
    );
    expect(
      examples
        .map(whole)
        .flatMap(withTemplates)
        .flatMap((object) => validate(object)),
    ).toEqual([]);
  });

  it('links only to what exists', () => {
    const links = [
      ...text.replace(/```[^]*?```|`[^`\n]*`/g, '').matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ];
    const broken = links.filter(([, path, anchor]) => {
      const target = new URL(path, new URL(page, ROOT));
      return !existsSync(target) || (anchor && !anchorsOf(readFileSync(target, 'utf8')).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});

it('has every page in the index', () => {
  const index = read('docs/README.md');
  const pages = PAGES.flatMap((page) => /^docs\/(?!README)(.*)/.exec(page)?.[1] ?? []);
  expect(pages.filter((page) => !index.includes(`](${page})`))).toEqual([]);
});

it('has a runbook entry for every reason', () => {
  const runbook = read('docs/runbook.md');
  expect(Object.keys(ROLLOUT_REASONS).filter((reason) => !runbook.includes(`| \`${reason}\``))).toEqual([]);
});
