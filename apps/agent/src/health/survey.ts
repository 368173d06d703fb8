import { groupOf, isKind, KINDS, matchesSelector, selectorText } from '#api';
import type { HealthRule, HealthWatch, KubeObject, LabelSelector, Resource, Unstructured } from '#api';
import { objectKey, type ObjectRef } from '#compliance';
import { broodOf, judge, judgeBrood, needsDefinition, restartsIn, ruleFor, withPods } from '#health';
import type { Brood, Finding, Restarts } from '#health';
import type { ClusterView } from '../cluster/port.js';
import { recordOf } from '../fields.js';
import { Lookout, type Source } from './lookout.js';

const WATCHED_KINDS = [KINDS.Deployment, KINDS.StatefulSet, KINDS.DaemonSet];

/** All that is kept of an object. */
export interface Sighting {
  /** Its name and its owners. */
  object: KubeObject;
  generation: number;
  version?: string;
  finding: Finding;
  /** Its spec asks for no pods. */
  isIdle: boolean;
  brood?: Brood;
  /** Of a pod, and of a workload whose pods were read. */
  restarts?: Restarts[];
}

/** Reads and judges objects for one policy. Each is read again only once a watch says that it has changed. */
export class Survey {
  readonly lookout: Lookout;
  readonly #resources = new Map<string, Resource>();

  constructor(
    private readonly cluster: ClusterView,
    private readonly rules: readonly HealthRule[],
    onChange: () => void,
  ) {
    this.lookout = new Lookout(cluster.changes, onChange);
  }

  /** Undefined if there is no such object. */
  async object(ref: ObjectRef): Promise<Sighting | undefined> {
    const { name, namespace } = ref.metadata;
    const resource = await this.#resolve(ref);
    if (!resource) return undefined;
    return this.lookout.conclude(objectKey(ref), { resource, scope: { namespace, name } }, async () => {
      const live = await this.cluster.objects.get(resource, name, namespace);
      if (!live || !needsDefinition(live, this.rules)) return live && this.#sight(ref, live);
      const crd = `${resource.plural}.${groupOf(resource.apiVersion)}`;
      return this.#sight(ref, live, await this.cluster.objects.get(KINDS.CustomResourceDefinition, crd));
    });
  }

  /** The workloads that these entries select, by `objectKey`. */
  async watched(entries: readonly HealthWatch[]): Promise<Map<string, Sighting>> {
    const found = new Map<string, Sighting>();
    for (const [index, { namespace, labelSelector }] of entries.entries()) {
      for (const resource of WATCHED_KINDS) {
        const sightings = await this.lookout.conclude(
          `${index} ${resource.kind}`,
          { resource, scope: { namespace } },
          async () =>
            (await this.#list(resource, namespace, labelSelector)).map((live) => this.#sight(resource, live)),
        );
        for (const sighting of sightings) found.set(objectKey(sighting.object), sighting);
      }
    }
    return found;
  }

  /** The sighting with what the workload's pods add to it. */
  async withPods(sighting: Sighting): Promise<Sighting> {
    const { object, version, brood, finding } = sighting;
    const isDone = object.kind === 'Job' && finding.state === 'Healthy';
    if (!brood || isDone) return sighting;
    const { namespace } = object.metadata;
    const source: Source = {
      resource: KINDS.Pod,
      scope: { namespace },
      concerns: ({ metadata }) => matchesSelector(brood.selector, metadata.labels),
    };
    // Which pods are the present ones depends on the workload, so each version of it gets a conclusion of its own.
    const news = await this.lookout.conclude(`${objectKey(object)} ${version}`, source, async () => {
      const pods = await this.#list(KINDS.Pod, namespace, brood.selector);
      const sets = brood.isIndirect ? await this.#list(KINDS.ReplicaSet, namespace, brood.selector) : [];
      return judgeBrood(brood, pods, sets);
    });
    const judged = ruleFor(this.rules, object) ? finding : withPods(finding, news.finding);
    return { ...sighting, finding: judged, restarts: news.restarts };
  }

  #sight(
    { apiVersion, kind }: Pick<Resource, 'apiVersion' | 'kind'>,
    live: KubeObject,
    definition?: KubeObject,
  ): Sighting {
    const { namespace, name, ownerReferences } = live.metadata;
    return {
      object: { apiVersion, kind, metadata: { namespace, name, ownerReferences } },
      generation: live.metadata.generation ?? 1,
      version: live.metadata.resourceVersion,
      finding: judge(live, this.rules, definition),
      isIdle: recordOf((live as Unstructured).spec).replicas === 0,
      brood: broodOf(live),
      restarts: isKind(live, KINDS.Pod) ? restartsIn(live) : undefined,
    };
  }

  #list(
    resource: Resource,
    namespace: string | undefined,
    selector: LabelSelector = {},
  ): Promise<KubeObject[]> {
    return this.cluster.list(resource, { namespace, labelSelector: selectorText(selector) || undefined });
  }

  async #resolve({ apiVersion, kind }: ObjectRef): Promise<Resource | undefined> {
    const key = `${apiVersion}/${kind}`;
    const resource = this.#resources.get(key) ?? (await this.cluster.objects.resolve(apiVersion, kind));
    if (resource) this.#resources.set(key, resource);
    return resource;
  }
}
