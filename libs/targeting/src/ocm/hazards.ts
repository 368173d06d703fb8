// OCM's agent knows no waiting. It deletes a template that a spec no longer names or that goes Pending, and one that
// was enforcing then prunes. It also applies Gatekeeper's objects from an inform copy, and turns `deny` into `warn`.
import { GATEKEEPER_CONSTRAINTS_GROUP, GATEKEEPER_TEMPLATES_GROUP, groupOf, isRecord } from '#api';
import type { PolicySpec, PolicyTemplate } from '#api';
import { nameOf } from '#protocol';

/** What that agent could do to a cluster that holds a spec. */
export interface Exposure {
  /** The templates whose deletion would change the cluster. */
  templates: string[];
  gatekeeper?: true;
  /** Another policy's verdict can have those templates deleted. */
  dependent?: true;
}

/** A replica, as far as it matters here. */
interface Held {
  waiting: boolean;
  exposure?: Exposure;
  release?: { retires?: true };
}

/** @param prunes By what the cluster was last released. */
export function exposureOf(spec: PolicySpec, prunes: boolean): Exposure | undefined {
  const exposed = spec['policy-templates'].filter(
    (template) => isGatekeepers(template) || (prunes && mayPrune(template)),
  );
  if (exposed.length === 0) return undefined;
  return {
    templates: exposed.map(nameOf),
    gatekeeper: exposed.some(isGatekeepers) || undefined,
    dependent: canGoPending(spec) || undefined,
  };
}

/** A templated value might prune too. */
export function mayPrune({ objectDefinition: { spec } }: PolicyTemplate): boolean {
  return isRecord(spec) && (spec.pruneObjectBehavior ?? 'None') !== 'None';
}

/** Whether giving the cluster this spec would have a template deleted that must not go by accident. */
export function dropsTemplate(held: Held | undefined, spec: PolicySpec): boolean {
  if (!held?.exposure) return false;
  const names = new Set(spec['policy-templates'].map(nameOf));
  return held.exposure.templates.some((name) => !names.has(name));
}

/**
 * Whether an inform copy of `spec` could change the cluster.
 *
 * @param hasDependents Some policy there would lose objects if one that it depends on became NonCompliant.
 */
export function informCouldHarm(held: Held | undefined, spec: PolicySpec, hasDependents: boolean): boolean {
  if (spec['policy-templates'].some(isGatekeepers)) return true;
  if (!held) return false;
  if (held.release?.retires || (hasDependents && !held.waiting)) return true;
  if (!held.exposure) return false;
  return held.exposure.gatekeeper ?? (canGoPending(spec) || dropsTemplate(held, spec));
}

function isGatekeepers({ objectDefinition: { apiVersion } }: PolicyTemplate): boolean {
  return [GATEKEEPER_CONSTRAINTS_GROUP, GATEKEEPER_TEMPLATES_GROUP].includes(groupOf(String(apiVersion)));
}

function canGoPending({ dependencies = [], 'policy-templates': templates }: PolicySpec): boolean {
  return dependencies.length > 0 || templates.some(({ extraDependencies }) => extraDependencies?.length);
}
