import { Fault, LookupRefusedError } from '../errors.js';
import { isJsonObject, type JsonObject } from '../json.js';
import { after, type Run } from '../run.js';
import type { Awaitable, Lookup, LookupTarget, Mode } from '../types.js';
import { compareStrings } from '../values/bytes.js';
import { encodeJson } from '../values/encode.js';
import { Dict, type Value } from '../values/value.js';
import { shallow, type Functions } from './define.js';

const STEPS_PER_LOOKUP = 100;
const ROLE_PREFIX = 'node-role.kubernetes.io/';

/** The string-valued entries of the map at `path`. */
function stringsAt(object: unknown, ...path: string[]): Record<string, string> {
  const map = path.reduce((parent, key) => (isJsonObject(parent) ? parent[key] : undefined), object);
  return isJsonObject(map) ? (map as Record<string, string>) : {};
}

function ownString(map: Record<string, string>, key: string): string {
  const value: unknown = Object.hasOwn(map, key) ? map[key] : undefined;
  return typeof value === 'string' ? value : '';
}

/** The reads of one rendering. */
class Reader {
  constructor(
    private readonly run: Run,
    private readonly mode: Mode,
  ) {}

  get(target: LookupTarget & { name: string }): Awaitable<object | undefined> {
    if (target.name === '') throw new Fault(`the name of the ${this.#shown(target.kind)} is empty`);
    return after(
      this.#ask(target, (port) => port.get(target)),
      (object) => {
        if (object) this.#noteSecret(target, object);
        return object;
      },
    );
  }

  require(target: LookupTarget & { name: string }): Awaitable<object> {
    return after(this.get(target), (object) => {
      if (object) return object;
      const name = [target.namespace, target.name].filter(Boolean).map((part) => this.#shown(part));
      throw new Fault(`${target.kind} ${name.join('/')} was not found`);
    });
  }

  /** In the API server's order, whatever order the port's cache has, so that the same inputs render the same. */
  list(target: LookupTarget & { labelSelector: string }): Awaitable<object[]> {
    return after(
      this.#ask(target, (port) => port.list(target)),
      (objects) => {
        this.run.spend(objects.length);
        const keyed = objects.map((object) => {
          this.#noteSecret(target, object);
          const { namespace = '', name = '' } = stringsAt(object, 'metadata');
          return { object, key: `${namespace}/${name}` };
        });
        return keyed.sort((a, b) => compareStrings(a.key, b.key)).map(({ object }) => object);
      },
    );
  }

  /** A port repeats a name in its errors and logs, so it may not be given a secret one on the hub. */
  #ask<T>(target: object, ask: (port: Lookup) => Awaitable<T>): Awaitable<T> {
    const { run } = this;
    const parts = Object.values(target) as string[];
    run.spend(STEPS_PER_LOOKUP + parts.join().length / 16);
    const isSecret = run.secrets.within(parts);
    if (isSecret && this.mode === 'hub')
      throw new Fault('on the hub, a look-up cannot use a value from a Secret');
    const fail = (error: unknown): never => {
      const isRefusal = error instanceof LookupRefusedError;
      const withheld = 'a look-up with a value from a Secret failed; the details are withheld';
      if (isSecret) throw isRefusal ? new Fault(withheld) : new Error(withheld);
      throw isRefusal ? new Fault(error.message, 'execution', { cause: error }) : error;
    };
    try {
      const answer = ask(run.options.lookup as Lookup);
      return answer instanceof Promise ? answer.catch(fail) : answer;
    } catch (error) {
      return fail(error);
    }
  }

  #noteSecret({ kind }: LookupTarget, object: object): void {
    if (this.run.options.holdsSecret?.(object)) this.run.secrets.addHolder(object);
    if (kind !== 'Secret' && (object as JsonObject).kind !== 'Secret') return;
    this.run.spend(Object.keys(stringsAt(object, 'data')).length);
    this.run.secrets.addSecretObject(object);
  }

  #shown(text: string): string {
    return this.run.secrets.within(text) ? '(withheld)' : text;
  }
}

/** Joins selectors. The whole is secret if a part is. */
function joinSelectors(run: Run, selectors: string[], prefix = ''): string {
  run.spend(selectors.reduce((sum, selector) => sum + selector.length / 16, 0));
  const joined = selectors
    .filter(Boolean)
    .map((selector) => prefix + selector)
    .join(',');
  if (run.secrets.within(selectors)) run.secrets.add(joined);
  return joined;
}

function nodesWithExactRoles(run: Run, mode: Mode, roles: string[]): Awaitable<object[]> {
  const labelSelector = joinSelectors(run, roles, ROLE_PREFIX);
  const allowed = new Set([...roles, 'worker'].map((role) => ROLE_PREFIX + role));
  return after(
    new Reader(run, mode).list({ apiVersion: 'v1', kind: 'Node', namespace: '', labelSelector }),
    (nodes) =>
      nodes.filter((node) =>
        Object.keys(stringsAt(node, 'metadata', 'labels')).every(
          (label) => !label.startsWith(ROLE_PREFIX) || allowed.has(label),
        ),
      ),
  );
}

function dataAsJson(run: Run, data: Record<string, string>, change = (value: string) => value): string {
  const json = encodeJson(new Dict(Object.keys(data).map((key) => [key, change(ownString(data, key))])));
  run.spend(json.length / 16);
  return json;
}

/** OCM's functions that read objects. They are shallow because an object costs only what is read of it. */
export function lookups(mode: Mode): Functions {
  const dataOf = (
    run: Run,
    kind: string,
    namespace: string,
    name: string,
  ): Awaitable<Record<string, string>> =>
    after(new Reader(run, mode).require({ apiVersion: 'v1', kind, namespace, name }), (object) =>
      stringsAt(object, 'data'),
    );
  const fromData = (kind: string): Functions[string] =>
    shallow(['run', 'string', 'string', 'string'], (run, namespace, name, key) =>
      after(dataOf(run, kind, namespace, name), (data) => ownString(data, key)),
    );
  const claim = (method: 'get' | 'require'): Functions[string] =>
    shallow(['run', 'string'], (run, name) => {
      const target = {
        apiVersion: 'cluster.open-cluster-management.io/v1alpha1',
        kind: 'ClusterClaim',
        namespace: '',
        name,
      };
      return after(new Reader(run, mode)[method](target), (object) =>
        ownString(stringsAt(object, 'spec'), 'value'),
      );
    });
  const asItems = (items: object[]): Value => Dict.over({ items });

  return {
    lookup: shallow(
      ['run', 'string', 'string', 'string', 'string', '...string'],
      (run, apiVersion, kind, namespace, name, selectors) => {
        if (apiVersion === '' || kind === '') throw new Fault('the apiVersion and the kind are required');
        const reader = new Reader(run, mode);
        if (name !== '')
          return after(reader.get({ apiVersion, kind, namespace, name }), (object) =>
            Dict.over(object ?? {}),
          );
        return after(
          reader.list({ apiVersion, kind, namespace, labelSelector: joinSelectors(run, selectors) }),
          asItems,
        );
      },
    ),
    fromConfigMap: fromData('ConfigMap'),
    fromSecret: fromData('Secret'),
    copyConfigMapData: shallow(['run', 'string', 'string'], (run, namespace, name) =>
      after(dataOf(run, 'ConfigMap', namespace, name), (data) => dataAsJson(run, data)),
    ),
    copySecretData: shallow(['run', 'string', 'string'], (run, namespace, name) =>
      after(dataOf(run, 'Secret', namespace, name), (data) => {
        if (mode === 'hub') return run.encrypting((seal) => dataAsJson(run, data, seal));
        const json = dataAsJson(run, data);
        run.secrets.add(json);
        return json;
      }),
    ),
    fromClusterClaim: claim('require'),
    lookupClusterClaim: claim('get'),
    getNodesWithExactRoles: shallow(['run', '...string'], (run, roles) =>
      after(nodesWithExactRoles(run, mode, roles), asItems),
    ),
    hasNodesWithExactRoles: shallow(['run', '...string'], (run, roles) =>
      after(nodesWithExactRoles(run, mode, roles), (nodes) => nodes.length > 0),
    ),
  };
}
