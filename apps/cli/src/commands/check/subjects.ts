import {
  CUSTOM_KINDS,
  isKind,
  KINDS,
  replicaName,
  type Compliance,
  type KubeObject,
  type Policy,
  type PolicyDependency,
  type PolicyTemplate,
  type Unstructured,
} from '#api';
import { validate, withDefaults, type ValidationIssue } from '#api/schemas';
import { BUILT_IN_KINDS } from '#compliance';
import { ManifestError, problemAt, type Manifest, type Problem } from '#manifests';
import { CliError } from '../../errors.js';
import type { FileOptions } from '../../file-options.js';
import type { ConnectionOptions, NamespaceOptions, OutputOptions } from '../../options.js';
import { warn } from '../../output.js';
import { templateIssues } from '../../template-issues.js';

export interface CheckOptions extends FileOptions, ConnectionOptions, NamespaceOptions, OutputOptions {
  objects?: string[];
  cluster?: string;
}

/** One template to judge, as it would reach the cluster. */
export interface Subject {
  template: KubeObject;
  /** `namespace/name` of its Policy, if it has one. */
  policy?: string;
  /** Why it would not be delivered. */
  fault?: string;
  decryptionKey?: Buffer;
  ignorePending?: boolean;
  prerequisites: Prerequisite[];
}

/** A dependency on a template, or on all the templates of a Policy. */
export interface Prerequisite {
  title: string;
  subjects: Subject[];
  compliance: Compliance;
}

type ListedSubject = Subject & { dependencies: PolicyDependency[]; replica?: string };

/** The templates in the files, each Policy's in the order of their tiers. */
export async function readSubjects(
  manifests: Manifest[],
  clusterObjects: Manifest[],
  options: CheckOptions,
): Promise<Subject[]> {
  refuse(manifests.flatMap(problemsOf));
  const stored = (manifest: Manifest): KubeObject =>
    asStored(manifest.object, options.namespace || 'default');
  // What a hub template looks up may have been given under either flag.
  const hub = [...clusterObjects, ...manifests].map(stored);
  const drafts: ListedSubject[] = [];
  for (const manifest of manifests) {
    if (isEvaluated(manifest.object))
      drafts.push({ template: stored(manifest), dependencies: [], prerequisites: [] });
    if (isKind(manifest.object, KINDS.Policy)) {
      drafts.push(...(await templatesOf(stored(manifest) as Policy, manifest, hub, options.cluster)));
    }
  }
  if (drafts.length === 0) {
    const kinds = [...new Set(manifests.map(({ object }) => object.kind))].join(', ') || 'nothing';
    throw new CliError(
      `the files hold no ConfigurationPolicy, CertificatePolicy or OperatorPolicy to check; they hold: ${kinds}`,
    );
  }
  for (const draft of drafts)
    draft.prerequisites = draft.dependencies.flatMap((need) => resolve(need, draft, drafts));
  return drafts;
}

function refuse(problems: Problem[]): void {
  if (problems.length > 0) throw new ManifestError(problems);
}

function isEvaluated(object: { apiVersion?: unknown; kind?: unknown }): boolean {
  return [KINDS.ConfigurationPolicy, KINDS.CertificatePolicy, KINDS.OperatorPolicy].some((kind) =>
    isKind(object, kind),
  );
}

function asStored(object: KubeObject, namespace: string): KubeObject {
  const known = [...Object.values(CUSTOM_KINDS), ...BUILT_IN_KINDS].find((resource) =>
    isKind(object, resource),
  );
  const placed = known?.namespaced && !object.metadata.namespace;
  const { status, ...stored } = withDefaults(object as Unstructured);
  return {
    ...stored,
    // A policy saved from a cluster is judged afresh.
    ...(!isEvaluated(object) && status !== undefined && { status }),
    metadata: placed ? { ...stored.metadata, namespace } : stored.metadata,
  };
}

/** OCM's own offline check reads `matchlabels` as `matchLabels`, so in a bare policy that is only a warning. */
function problemsOf(manifest: Manifest): Problem[] {
  const tolerated = ({ code, path, suggestion }: ValidationIssue): boolean =>
    isEvaluated(manifest.object) &&
    code === 'unknown-field' &&
    String(path.at(-2)).endsWith('Selector') &&
    String(path.at(-1)).toLowerCase() === suggestion?.toLowerCase();
  return validate(manifest.object).flatMap((issue) => {
    const problem = problemAt(manifest, issue.path, issue.message);
    if (!tolerated(issue)) return [problem];
    warn(new ManifestError([problem]).message);
    return [];
  });
}

async function templatesOf(
  root: Policy,
  manifest: Manifest,
  hub: KubeObject[],
  cluster: string | undefined,
): Promise<ListedSubject[]> {
  const { name, namespace = '' } = root.metadata;
  if (root.spec.disabled) warn(`Policy ${name} is disabled; it is checked as if it were not`);
  const { spec, error, key } = await (await import('./copies.js')).copyFor(root, hub, cluster);
  const templates = spec['policy-templates'];
  if (!error) refuse(templates.flatMap((_, index) => templateProblems(templates, index, manifest)));

  return templates
    .toSorted((a, b) => (a.executionTier ?? 0) - (b.executionTier ?? 0))
    .flatMap(({ objectDefinition, extraDependencies = [], ignorePending }) => {
      const template = withDefaults({ metadata: {}, ...objectDefinition }) as Unstructured;
      const builtIn = BUILT_IN_KINDS.some((resource) => isKind(template, resource));
      const fault =
        error ?? (builtIn ? `policy-template kind is not supported: ${template.kind}` : undefined);
      if (!fault && !isEvaluated(template)) {
        warn(
          `${template.kind} ${template.metadata.name} is not checked; only its own controller can evaluate it`,
        );
        return [];
      }
      return {
        template,
        policy: `${namespace}/${name}`,
        replica: replicaName(namespace, name),
        fault,
        decryptionKey: key,
        ignorePending,
        dependencies: fault ? [] : [...(spec.dependencies ?? []), ...extraDependencies],
        prerequisites: [],
      };
    });
}

function templateProblems(templates: PolicyTemplate[], index: number, manifest: Manifest): Problem[] {
  return templateIssues(templates, index).map(({ path, message }) =>
    problemAt(manifest, ['spec', 'policy-templates', index, 'objectDefinition', ...path], message),
  );
}

function resolve(
  { kind, name, compliance }: PolicyDependency,
  draft: ListedSubject,
  drafts: ListedSubject[],
): Prerequisite[] {
  const title = `${kind} ${name}`;
  const subjects = drafts.filter(({ template, replica }) =>
    kind === KINDS.Policy.kind ? replica === name : template.kind === kind && template.metadata.name === name,
  );
  if (subjects.length > 0) return [{ title, subjects, compliance }];
  warn(
    `${draft.template.metadata.name} depends on ${title}, which is not checked here and is taken as ${compliance}`,
  );
  return [];
}
