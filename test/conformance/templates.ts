import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import {
  ANNOTATIONS,
  type ConfigurationPolicy,
  type KubeObject,
  type ManagedCluster,
  type ObjectMeta,
  type Policy,
} from '#api';
import { OfflineCluster } from '#compliance';
import { lookupThrough } from '#compliance/lookup';
import { readManifests } from '#manifests';
import { createRenderer, staticObjects, throwawayKeys } from '#replica';
import { checkTemplate, compileObject, compileRaw, hasTemplate, type RenderOptions } from '#templates';
import { parseYaml, stringifyYaml } from '#templates/yaml';
import type { CaseResult } from './run.js';

type Fields = Record<string, unknown>;
type Spec = Fields & Partial<Policy['spec']> & ConfigurationPolicy['spec'];
type Document = Fields & { kind?: string; metadata?: Partial<ObjectMeta>; spec?: Spec };

const RAW = 'object-templates-raw';

/** Renders OCM's template cases, and parses every template in its users' policies. */
export async function run(dir: string): Promise<CaseResult[]> {
  const cases = readdirSync(join(dir, 'templates')).filter((name) => name.startsWith('test_'));
  const files = readdirSync(join(dir, 'policies'), { recursive: true, encoding: 'utf8' }).filter((name) =>
    /\.ya?ml$/.test(name),
  );
  const attempt = async (name: string, work: Promise<string | undefined>) => ({
    name,
    problem: await work.catch(String),
  });
  const results: CaseResult[] = [];
  for (const name of cases) results.push(await attempt(name, renderingProblem(join(dir, 'templates'), name)));
  for (const name of files) results.push(await attempt(name, parsingProblem(join(dir, 'policies', name))));
  return results;
}

async function objectsIn(paths: string[]): Promise<KubeObject[]> {
  return (await readManifests(paths.filter(existsSync))).map(({ object }) => object);
}

async function parsingProblem(file: string): Promise<string | undefined> {
  const definitions = (await objectsIn([file])).flatMap(
    (object) =>
      (object as Document).spec?.['policy-templates']?.map(
        ({ objectDefinition }) => objectDefinition as Document,
      ) ?? [object as Document],
  );
  const errors = definitions.flatMap((definition) => {
    const isDisabled = definition.metadata?.annotations?.[ANNOTATIONS.disableTemplates] === 'true';
    const { [RAW]: raw, 'object-templates': entries = [] } = definition.spec ?? {};
    const managed =
      definition.kind === 'OperatorPolicy'
        ? [definition.spec]
        : [raw, ...entries.map((entry) => entry.objectDefinition)];
    return [
      checkTemplate(definition, 'hub'),
      ...managed
        .filter((part) => !isDisabled && hasTemplate(part, 'managed'))
        .map((part) => checkTemplate(part, 'managed')),
    ];
  });
  return errors.filter(Boolean).join('\n') || undefined;
}

async function renderingProblem(dir: string, name: string): Promise<string | undefined> {
  const read = (file: string) => parseYaml(readFileSync(join(dir, name, file), 'utf8')) as Document;
  const objects = await objectsIn([join(dir, 'setup'), join(dir, name, 'local_resources.yaml')]);
  const input = name.endsWith('_hub') ? await onHub(read('input.yaml'), objects) : read('input.yaml');
  const context = { ObjectNamespace: 'my-obj-namespace', ObjectName: 'my-obj-name' };
  const actual = await onCluster(input, { context, lookup: lookupThrough(new OfflineCluster(objects)) });
  const expected = read('output.yaml');
  return isDeepStrictEqual(actual, expected)
    ? undefined
    : `expected\n${stringifyYaml(expected)}but got\n${stringifyYaml(actual)}`;
}

/** Through the hub's own pipeline. A bare template is wrapped in a Policy for it. */
async function onHub(input: Document, objects: KubeObject[]): Promise<Document> {
  const isPolicy = input.kind === 'Policy';
  const root = {
    ...input,
    metadata: { ...input.metadata, namespace: 'policies', uid: 'root' },
    spec: isPolicy ? input.spec : { 'policy-templates': [{ objectDefinition: input }] },
  } as Policy;
  const environment = {
    objects: staticObjects(objects),
    keys: throwawayKeys(),
    now: Date.now,
    setMembers: () => undefined,
  };
  const cluster = objects.find(({ kind }) => kind === 'ManagedCluster') as ManagedCluster;
  const copy = await createRenderer({ root, overrides: [] }, environment).render({ cluster, enforce: false });
  if (copy.error) throw new Error(copy.error);
  const templates = (await copy.content()).spec['policy-templates'];
  return isPolicy
    ? { ...input, spec: { ...input.spec, 'policy-templates': templates } }
    : (templates[0]?.objectDefinition as Document);
}

/** The cases show a policy with its entries rendered in place, which the agent itself never builds. */
async function onCluster(document: Document, options: RenderOptions): Promise<Document> {
  const { spec } = document;
  if (!spec) return withEntriesRendered(document as Spec, options);
  if (document.kind === 'OperatorPolicy') {
    const rendered = (await compileObject(spec, 'managed').render(options)).value as Spec & {
      versions?: string[];
    };
    return {
      ...document,
      spec: { ...rendered, ...(rendered.versions && { versions: rendered.versions.filter(Boolean) }) },
    };
  }
  if (!spec['policy-templates']) return { ...document, spec: await withEntriesRendered(spec, options) };
  const templates = spec['policy-templates'].map(async (template) => ({
    ...template,
    objectDefinition: await onCluster(template.objectDefinition as Document, options),
  }));
  return { ...document, spec: { ...spec, 'policy-templates': await Promise.all(templates) } as Spec };
}

async function withEntriesRendered({ [RAW]: raw, ...spec }: Spec, options: RenderOptions): Promise<Spec> {
  if (raw !== undefined)
    return { ...spec, 'object-templates': (await compileRaw(raw).render(options)).value } as Spec;
  if (!spec['object-templates']) return spec;
  const entries = spec['object-templates'].map(async (entry) => {
    const { value, skipped } = await compileObject(entry.objectDefinition, 'managed').render(options);
    return skipped ? [] : [{ ...entry, objectDefinition: value }];
  });
  return { ...spec, 'object-templates': (await Promise.all(entries)).flat() } as Spec;
}
