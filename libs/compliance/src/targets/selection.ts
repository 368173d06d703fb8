import { KINDS, matchesSelector, type KubeObject, type LabelSelector } from '#api';
import { field } from '../comparison/fields.js';
import type { Entry } from '../entry.js';
import type { ClusterReader } from '../port.js';
import { SelectorReader } from './selectors.js';

/** Which objects an entry with no literal name applies to. */
export interface Selection {
  field: 'objectSelector' | 'serviceAccountSelector';
  /** Where it can pick anything, if it has a say in that. */
  namespaces?: string[];
  picks: (object: KubeObject) => Promise<boolean>;
}

export async function readSelection(entry: Entry, reader: ClusterReader): Promise<Selection | undefined> {
  if (entry.serviceAccountSelector !== undefined) return byServiceAccount(entry, reader);
  if (entry.objectSelector == null || entry.name.literal) return undefined;
  const selector = readerOf('objectSelector', entry).labelSelector(entry.objectSelector);
  return {
    field: 'objectSelector',
    picks: ({ metadata }) => Promise.resolve(matchesSelector(selector, metadata.labels)),
  };
}

function readerOf(name: Selection['field'], { index }: Entry): SelectorReader {
  return new SelectorReader(
    `${name} error`,
    `Error parsing provided ${name} in the object-template at index [${index}]`,
  );
}

async function byServiceAccount(entry: Entry, reader: ClusterReader): Promise<Selection> {
  const read: SelectorReader = readerOf('serviceAccountSelector', entry);
  if (entry.objectSelector != null || entry.name.literal || entry.name.templated) {
    read.fail('it cannot be combined with metadata.name or objectSelector');
  }
  const given = read.fields(entry.serviceAccountSelector, [
    'name',
    'namespace',
    'labelSelector',
    'namespaceSelector',
  ]);
  const [name, namespace] = (['name', 'namespace'] as const).map((key) =>
    key in given ? read.string(given[key], key) || read.fail(`${key} is empty`) : undefined,
  );
  const [labelSelector, namespaceSelector] = (['labelSelector', 'namespaceSelector'] as const).map((key) =>
    key in given ? read.labelSelector(given[key]) : undefined,
  );
  if (!name && !labelSelector) read.fail('set name or labelSelector');

  return {
    field: 'serviceAccountSelector',
    namespaces: await accountNamespaces(namespace, namespaceSelector, reader),
    async picks(object) {
      const account = accountOf(object) ?? read.fail(`a ${object.kind} has no pod spec`);
      if (name && account !== name) return false;
      if (!labelSelector) return true;
      const found = await reader.get(KINDS.ServiceAccount, account, object.metadata.namespace);
      return found !== undefined && matchesSelector(labelSelector, found.metadata.labels);
    },
  };
}

async function accountNamespaces(
  namespace: string | undefined,
  selector: LabelSelector | undefined,
  reader: ClusterReader,
): Promise<string[] | undefined> {
  if (!selector) return namespace ? [namespace] : undefined;
  return (await reader.list(KINDS.Namespace))
    .filter(({ metadata }) => matchesSelector(selector, metadata.labels))
    .map(({ metadata }) => metadata.name)
    .filter((name) => !namespace || name === namespace);
}

const POD_SPEC_PATHS = [
  ['spec', 'jobTemplate', 'spec', 'template', 'spec'],
  ['spec', 'template', 'spec'],
  ['template', 'spec'],
];

/** The account that a Pod, or a workload's Pods, run as. Undefined if the object has no pod spec. */
function accountOf(object: KubeObject): string | undefined {
  const paths = object.kind === 'Pod' ? [['spec']] : POD_SPEC_PATHS;
  const podSpec = paths.map((path) => path.reduce<unknown>(field, object)).find(Boolean);
  if (!podSpec) return undefined;
  const account = field(podSpec, 'serviceAccountName') || field(podSpec, 'serviceAccount');
  return typeof account === 'string' && account !== '' ? account : 'default';
}
