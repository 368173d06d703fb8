// A policy's `dependencies` would hold its witness too. Where every other template has `ignorePending`, that would
// turn the policy from Compliant to Pending, and OCM would prune whatever depends on it.
import type { PolicySpec, PolicyTemplate } from '#api';
import { isWitness } from './witness.js';

/** On the witness: the policy's `dependencies`, which now come first in each other template's own. */
const MOVED_ANNOTATION = 'tranche.dev/dependencies';

interface Metadata {
  annotations?: Record<string, string>;
}

/** Adds the witness last, in such a way that the policy's verdict stays what it would be without it. */
export function withWitness(spec: PolicySpec, witness: PolicyTemplate): PolicySpec {
  const { dependencies = [], 'policy-templates': own, ...rest } = spec;
  if (dependencies.length === 0 || !own.every(({ ignorePending }) => ignorePending))
    return { ...spec, 'policy-templates': [...own, witness] };
  const templates = own.map((template) => ({
    ...template,
    extraDependencies: [...dependencies, ...(template.extraDependencies ?? [])],
  }));
  const metadata = witness.objectDefinition.metadata as Metadata;
  const annotations = { ...metadata.annotations, [MOVED_ANNOTATION]: JSON.stringify(dependencies) };
  const objectDefinition = { ...witness.objectDefinition, metadata: { ...metadata, annotations } };
  return { ...rest, 'policy-templates': [...templates, { objectDefinition }] };
}

export function withoutWitness(spec: PolicySpec): PolicySpec {
  const witness = spec['policy-templates'].find(({ objectDefinition }) => isWitness(objectDefinition));
  const own = spec['policy-templates'].filter((template) => template !== witness);
  const dependencies = witness && movedBy(witness);
  if (!dependencies) return { ...spec, 'policy-templates': own };
  const templates = own.map(({ extraDependencies = [], ...template }) => {
    const extra = extraDependencies.slice(dependencies.length);
    return extra.length > 0 ? { ...template, extraDependencies: extra } : template;
  });
  return { ...spec, dependencies, 'policy-templates': templates };
}

/** The replica may have been edited by hand, so the text may be anything. */
function movedBy({ objectDefinition }: PolicyTemplate): PolicySpec['dependencies'] {
  const text = (objectDefinition.metadata as Metadata).annotations?.[MOVED_ANNOTATION];
  try {
    const moved: unknown = text && JSON.parse(text);
    return Array.isArray(moved) ? (moved as PolicySpec['dependencies']) : undefined;
  } catch {
    return undefined;
  }
}
