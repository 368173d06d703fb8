import { ANNOTATIONS, digest, LIMITS, nestingProblem, sameJson } from '#api';
import type { ManagedCluster, Policy } from '#api';
import { clusterDigest } from './cluster-digest.js';
import { dependenciesProblem } from './dependencies.js';
import { buildFrame, faultyContent, renderedContent } from './frame.js';
import type { Frame } from './frame.js';
import { encryptionKeys, keyFingerprint, LOST_KEYS, REVISION_KEYS } from './keys.js';
import { COPY_ANNOTATIONS } from './metadata.js';
import { OWN_CLUSTER } from './pass.js';
import type { PassInputs } from './pass.js';
import { STAGES } from './pipeline.js';
import { answerTo } from './reads.js';
import type { Read } from './reads.js';
import { enforcement, FAULT, readsDigest, runSteps, sizeProblem, summarise } from './rendering.js';
import type { Output, Rendering } from './rendering.js';
import { revisionOf } from './revision.js';
import { SharedRenderings } from './sharing.js';
import type { ClusterStep, Definition, FleetContext } from './stage.js';
import type { Copy, CopyChange, CopyContent, CopyRequest, CopySource, RenderEnvironment } from './types.js';

/** How many shared renderings keep their output. Any other is rendered again when it is written. */
const MAX_KEPT_OUTPUTS = 32;
/** A policy that runs into a limit on this many clusters and works on none is not tried on the rest. */
const MAX_COSTLY_FAULTS = 5;

/**
 * Makes clusters' copies of one source, and remembers them. It takes its environment to stand still:
 * when a looked-up object or a PolicySet changes, make a new one.
 */
export class Renderer {
  readonly #root: Policy;
  readonly #environment: RenderEnvironment;
  readonly #refusal: string | undefined;
  readonly #setMembers: FleetContext['setMembers'];
  readonly #steps: readonly ClusterStep[];
  readonly #variants = new Map<string, Variant>();
  readonly #shared = new SharedRenderings();
  readonly #outputs = new Map<Rendering, readonly Definition[]>();
  #hasBeenVolatile = false;
  /** How many renderings there have been, while every one has run into a limit; NaN once one has not. */
  #onlyCostlyFaults = 0;
  #hopeless: Rendering | undefined;

  constructor(source: CopySource, environment: RenderEnvironment) {
    this.#root = source.root;
    this.#environment = environment;
    const setMembers = environment.setMembers.bind(environment);
    const tooMany = dependenciesProblem(source.root, setMembers);
    this.#setMembers = tooMany ? () => undefined : setMembers;
    this.#refusal = limitProblem(source.root) ?? tooMany;
    this.#steps = STAGES.flatMap((stage) =>
      stage.scope === 'cluster' && !this.#refusal ? (stage.prepare(source) ?? []) : [],
    );
  }

  /**
   * Answers at once for a plain policy, with one object for the whole fleet, and for a cluster that it has
   * seen before. Rejects only on a transient failure; a fault in the policy is the copy's `error`.
   */
  render(request: CopyRequest): Copy | Promise<Copy> {
    const variant = this.#variantFor(request);
    if (this.#steps.length === 0) return (variant.plain ??= this.#plainCopy(variant.frame));
    const { cluster } = request;
    const known = variant.copies.get(cluster.metadata.name);
    if (known?.cluster === cluster) return known.copy;
    return this.#renderingFor(cluster).then(async (rendering) => {
      const copy = await this.#clusterCopy(variant.frame, request, rendering);
      variant.copies.set(cluster.metadata.name, { cluster, copy, reads: rendering.clusterReads });
      return copy;
    });
  }

  /** Whether a copy was made from a field of this cluster that now says something else. */
  isOutdatedBy(cluster: ManagedCluster): boolean {
    const changed = (read: Read): boolean =>
      !sameJson(read.answer, answerTo(read, { [OWN_CLUSTER]: cluster }));
    return [...this.#variants.values()].some(({ copies }) =>
      copies.get(cluster.metadata.name)?.reads.some(changed),
    );
  }

  /** Forgets a cluster's copy, because its key has changed or it has gone. */
  forget(cluster: string): void {
    for (const { copies } of this.#variants.values()) copies.delete(cluster);
  }

  /** A cluster's copy with its content, and what each stage did to it, in order. */
  async trace(request: CopyRequest): Promise<{ copy: Copy; content: CopyContent; changes: CopyChange[] }> {
    const changes: CopyChange[] = [];
    const trace = (change: CopyChange): void => void changes.push(change);
    const frame = this.#frameFor(request, trace);
    const copy = await this.render(request);
    let content: CopyContent;
    if (this.#steps.length === 0) {
      content = await copy.content();
    } else {
      const { cluster } = request;
      const rendering = summarise(await this.#survey(cluster));
      content = await this.#build({ frame, cluster, rendering, revision: copy.revision }, trace);
    }
    const rank = ({ stage }: CopyChange): number => STAGES.findIndex(({ name }) => name === stage);
    return { copy, content, changes: changes.sort((a, b) => rank(a) - rank(b)) };
  }

  #variantFor(request: CopyRequest): Variant {
    const key = request.enforce ? `+${request.after ?? ''}` : (request.after ?? '');
    let variant = this.#variants.get(key);
    if (!variant) this.#variants.set(key, (variant = { frame: this.#frameFor(request), copies: new Map() }));
    return variant;
  }

  #frameFor({ enforce, after }: CopyRequest, trace?: (change: CopyChange) => void): Frame {
    return buildFrame({ root: this.#root, enforce, after, setMembers: this.#setMembers }, trace);
  }

  #plainCopy(frame: Frame): Copy {
    const error = this.#refusal && this.#attributed(this.#refusal);
    const content = Promise.resolve(error ? faultyContent(frame, error) : frame.content);
    return {
      revision: revisionOf(frame.revision, error && FAULT),
      clusterDigest: '',
      enforces: enforcement(frame.content.spec).asWritten,
      ...(error && { error }),
      dependsOn: frame.dependsOn,
      metadataDigest: frame.metadataDigest,
      content: () => content,
    };
  }

  async #clusterCopy(frame: Frame, { cluster, enforce }: CopyRequest, rendering: Rendering): Promise<Copy> {
    const error = rendering.error && this.#attributed(rendering.error);
    const revision = revisionOf(frame.revision, rendering.difference);
    const key = rendering.encrypted ? await this.#environment.keys.peek(cluster.metadata.name) : undefined;
    const extra = error ?? (key && keyFingerprint(key.key));
    return {
      revision,
      clusterDigest: clusterDigest(cluster, rendering.clusterReads),
      enforces: enforce ? rendering.enforces.overridden : rendering.enforces.asWritten,
      ...(error && { error }),
      dependsOn: frame.dependsOn,
      metadataDigest: extra ? digest([frame.metadataDigest, extra]) : frame.metadataDigest,
      content: () => this.#content({ frame, cluster, rendering, revision }),
    };
  }

  async #renderingFor(cluster: ManagedCluster): Promise<Rendering> {
    const variant = this.#steps.map((step) => step.variantOf?.(cluster)).join();
    const found = this.#shared.find(cluster, variant);
    if (found) return found;
    if (this.#hopeless) return this.#hopeless;
    const output = await this.#survey(cluster);
    const rendering = summarise(output);
    this.#onlyCostlyFaults = output.costly ? this.#onlyCostlyFaults + 1 : NaN;
    if (this.#onlyCostlyFaults >= MAX_COSTLY_FAULTS) this.#hopeless = rendering;
    const shared = this.#shared.add(rendering, variant);
    if (shared && !rendering.encrypted && this.#outputs.size < MAX_KEPT_OUTPUTS) {
      this.#outputs.set(rendering, output.definitions);
    }
    return rendering;
  }

  /** The run that decides the revision. It needs no real key, so it can be made for clusters that wait. */
  async #survey(cluster: ManagedCluster): Promise<Output> {
    const nowMs = this.#environment.now();
    const logsObjects = this.#hasBeenVolatile;
    const output = await this.#run({
      cluster,
      keys: REVISION_KEYS,
      nowMs,
      seed: cluster.metadata.name,
      logsObjects,
    });
    if (logsObjects || !output.pass.volatile) return output;
    this.#hasBeenVolatile = true;
    return this.#survey(cluster);
  }

  #run(inputs: Omit<PassInputs, 'root' | 'objects'>): Promise<Output> {
    const { objects, giveWay } = this.#environment;
    return runSteps(this.#steps, { root: this.#root, objects, giveWay, ...inputs });
  }

  async #content(job: RenderJob): Promise<CopyContent> {
    const { frame, rendering } = job;
    if (rendering.error) return faultyContent(frame, this.#attributed(rendering.error));
    if (rendering.difference === undefined) return frame.content;
    const kept = this.#outputs.get(rendering);
    return kept ? renderedContent(frame, kept) : this.#build(job);
  }

  /** A rewrite under the same revision must show the same time, or it would change the cluster out of turn. */
  async #timeFor({ cluster, rendering, revision }: RenderJob): Promise<number> {
    if (rendering.volatileAtMs === undefined) return this.#environment.now();
    const annotations = (await this.#environment.replicaAnnotations?.(cluster.metadata.name)) ?? {};
    const writtenMs = Date.parse(annotations[COPY_ANNOTATIONS.renderedAt] ?? '');
    const isRewrite = annotations[ANNOTATIONS.revision] === revision && !Number.isNaN(writtenMs);
    return isRewrite ? writtenMs : rendering.volatileAtMs;
  }

  /** The run whose output is delivered. */
  async #build(job: RenderJob, trace?: PassInputs['trace']): Promise<CopyContent> {
    const { frame, cluster, rendering, revision } = job;
    const { name } = cluster.metadata;
    const key = rendering.encrypted ? await this.#environment.keys.obtain(name) : undefined;
    const keys = key ? encryptionKeys(key.key, revision) : undefined;
    const nowMs = await this.#timeFor(job);
    // The revision is no secret, so a random value that is to be encrypted needs more than that.
    const seed = `${revision} ${name} ${key ? Buffer.from(key.seed).toString('hex') : ''}`;
    const volatile = rendering.volatileAtMs !== undefined && rendering.difference !== undefined;
    const built = await this.#run({
      cluster,
      keys: keys ?? LOST_KEYS,
      nowMs,
      seed,
      trace,
      logsObjects: volatile,
    });

    const strayed =
      (volatile && readsDigest(built.pass) !== rendering.difference) || (built.pass.encrypted && !keys);
    const error = built.error ?? rendering.error ?? (strayed ? STRAYED : undefined);
    if (error) return faultyContent(frame, this.#attributed(error));
    return renderedContent(frame, built.definitions, { keys, nowMs: volatile ? nowMs : undefined });
  }

  #attributed(problem: string): string {
    return `Policy ${this.#root.metadata.namespace}/${this.#root.metadata.name}: ${problem}`;
  }
}

/** Such a copy would hold a value that its revision does not cover, and a change to it would skip the waves. */
const STRAYED =
  'a random value decides which inputs its templates read or which overrides match; remove that choice';

interface Variant {
  frame: Frame;
  plain?: Copy;
  copies: Map<string, { cluster: ManagedCluster; copy: Copy; reads: readonly Read[] }>;
}

interface RenderJob {
  frame: Frame;
  cluster: ManagedCluster;
  rendering: Rendering;
  revision: string;
}

function limitProblem({ spec }: Policy): string | undefined {
  const tooDeep = nestingProblem({ spec });
  if (tooDeep) return `the policy ${tooDeep}`;
  const count = spec['policy-templates'].length;
  if (count <= LIMITS.templatesPerPolicy) return sizeProblem(spec);
  return `the policy has ${count} templates, and at most ${LIMITS.templatesPerPolicy} are allowed; split it`;
}

export function createRenderer(source: CopySource, environment: RenderEnvironment): Renderer {
  return new Renderer(source, environment);
}
