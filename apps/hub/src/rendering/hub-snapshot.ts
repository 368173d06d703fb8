import { KINDS, type KubeObject, type Policy, type Resource, type RolloutInput } from '#api';
import { objectKey, type Discovery } from '#kube';
import { inputOf, lookupUser, type HubObjects, type InputTarget } from '#replica';
import { LookupRefusedError } from '#templates';
import { scopeKey, type ObjectWatches, type Subscription, type WatchScope } from './object-watches.js';

/** From here on, a policy that reads yet another object of a kind gets one wider watch for them all. */
const NARROW_WATCHES_PER_KIND = 12;
const MAX_WATCHES = 500;
const UNSERVED_RETRY_MS = 5000;

/** Marks what is kept of other policies' inputs, which no template may read. */
export const KEPT_LOOKUPS_LABEL = 'tranche.dev/inputs-of';

type Frozen = { objects: Map<string, KubeObject> } | { refusal: string };

interface Reading {
  scope: WatchScope;
  subscription: Subscription;
  frozen: Promise<Frozen>;
  input?: RolloutInput;
}

/**
 * The hub as one policy's templates see it. What has been read once never changes, so that a copy's content
 * is made from the very values that its revision was. When the hub moves on, `onStale` says so.
 */
export class HubSnapshot implements HubObjects {
  readonly #user: string | undefined;
  readonly #kinds = new Map<string, Promise<Resource | undefined>>();
  readonly #readings = new Map<string, Reading>();
  readonly #timers: NodeJS.Timeout[] = [];
  #closed = false;

  constructor(
    private readonly root: Policy,
    private readonly server: { discovery: Discovery; watches: ObjectWatches },
    private readonly onStale: () => void,
  ) {
    this.#user = lookupUser(root);
  }

  get inputs(): RolloutInput[] {
    const readings = [...this.#readings].sort(([a], [b]) => (a < b ? -1 : 1));
    return readings.flatMap(([, { input }]) => input ?? []);
  }

  resolve(apiVersion: string, kind: string): Promise<Resource | undefined> {
    const key = `${apiVersion} ${kind}`;
    let resource = this.#kinds.get(key);
    if (!resource) {
      resource = this.#discover(apiVersion, kind);
      this.#kinds.set(key, resource);
      resource.catch((error) => error instanceof LookupRefusedError || this.#kinds.delete(key));
    }
    return resource;
  }

  async get(
    resource: Resource,
    name: string,
    namespace: string | undefined,
  ): Promise<KubeObject | undefined> {
    const objects = await this.#covering({ user: this.#user, resource, namespace, name });
    return objects.get(objectKey({ namespace, name }));
  }

  async list(resource: Resource, namespace: string | undefined): Promise<KubeObject[]> {
    const objects = await this.#covering({ user: this.#user, resource, namespace });
    return [...objects.values()].filter(
      (each) => namespace === undefined || each.metadata.namespace === namespace,
    );
  }

  /** Stops its watches. What it has read stays readable, for copies that are still being written. */
  close(): void {
    this.#closed = true;
    for (const { subscription } of this.#readings.values()) subscription.close();
    for (const timer of this.#timers) clearInterval(timer);
  }

  async #discover(apiVersion: string, kind: string): Promise<Resource | undefined> {
    await this.#checkAccount();
    const resolve = (): Promise<Resource | undefined> => this.server.discovery.resolve(apiVersion, kind);
    const resource = await resolve();
    if (!resource && !this.#closed) {
      // A failed attempt proves nothing, and the next is due shortly.
      const retry = (): void =>
        void resolve().then(
          (found) => found && this.onStale(),
          () => undefined,
        );
      this.#timers.push(setInterval(retry, UNSERVED_RETRY_MS).unref());
    }
    return resource;
  }

  /** Impersonation works for an account that does not exist, and bindings can outlive theirs. */
  async #checkAccount(): Promise<void> {
    const name = this.root.spec.hubTemplateOptions?.serviceAccountName;
    if (!name) return;
    const { namespace } = this.root.metadata;
    const found = allowed(await this.#read({ resource: KINDS.ServiceAccount, namespace, name }));
    if (found.size === 0) {
      throw new LookupRefusedError(
        `the ServiceAccount ${namespace}/${name} in spec.hubTemplateOptions does not exist`,
      );
    }
  }

  /** The objects of a watch that takes in `scope`. A wider one is passed over if the user may not have it. */
  async #covering(scope: WatchScope): Promise<Map<string, KubeObject>> {
    const exact = this.#readings.get(scopeKey(scope));
    if (exact) return allowed(await exact.frozen);
    const wider = [
      { ...scope, name: undefined },
      { ...scope, namespace: undefined },
      { ...scope, name: undefined, namespace: undefined },
    ];
    for (const candidate of wider) {
      const frozen = await this.#readings.get(scopeKey(candidate))?.frozen;
      if (frozen && 'objects' in frozen) return frozen.objects;
    }
    const widened = this.#widened(scope);
    const frozen = widened && (await this.#read(widened));
    return frozen && 'objects' in frozen ? frozen.objects : allowed(await this.#read(scope));
  }

  /** Drops whichever of name and namespace varies from one look-up to the next. */
  #widened(scope: WatchScope): WatchScope | undefined {
    const alike = [...this.#readings.values()]
      .map((reading) => reading.scope)
      .filter(({ user, resource }) => user === scope.user && resource.kind === scope.resource.kind);
    if (alike.length < NARROW_WATCHES_PER_KIND) return undefined;
    if (!this.#user || alike.some(({ namespace }) => namespace === scope.namespace)) {
      return { ...scope, name: undefined };
    }
    const name = alike.some((each) => each.name === scope.name) ? scope.name : undefined;
    return { ...scope, name, namespace: undefined };
  }

  #read(scope: WatchScope): Promise<Frozen> {
    const key = scopeKey(scope);
    const known = this.#readings.get(key);
    if (known) return known.frozen;
    if (this.#closed) return Promise.reject(new Error('the policy changed while its copy was being made'));
    if (this.#readings.size >= MAX_WATCHES) {
      const remedy = `let its service account list and watch ${scope.resource.plural} in all namespaces`;
      return Promise.resolve({ refusal: `the policy needs more than ${MAX_WATCHES} watches; ${remedy}` });
    }
    const subscription = this.server.watches.subscribe(scope, this.onStale);
    const frozen = subscription.read().then(
      (state): Frozen => {
        if ('refusal' in state) return state;
        reading.input = inputOf(
          targetOf(scope),
          state.objects.map(({ metadata }) => metadata),
        );
        const visible = state.objects.filter(({ metadata }) => !metadata.labels?.[KEPT_LOOKUPS_LABEL]);
        return { objects: new Map(visible.map((object) => [objectKey(object.metadata), object])) };
      },
      (error: unknown) => {
        subscription.close();
        this.#readings.delete(key);
        throw error;
      },
    );
    const reading: Reading = { scope, subscription, frozen };
    this.#readings.set(key, reading);
    return frozen;
  }
}

function allowed(frozen: Frozen): Map<string, KubeObject> {
  if ('refusal' in frozen) throw new LookupRefusedError(frozen.refusal);
  return frozen.objects;
}

function targetOf({ resource: { apiVersion, kind }, namespace, name }: WatchScope): InputTarget {
  return { apiVersion, kind, ...(namespace && { namespace }), ...(name && { name }) };
}
