import { ANNOTATIONS, compareNames, sameJson, type KubeObject, type PolicySpec } from '#api';
import { keyOf } from '#engine';
import { fieldsOf, type Strategy } from '#planner';
import type { Copy } from '#replica';
import type { RolloutContent } from '#targeting';
import { decrypt, TemplateError } from '#templates';
import { mapStrings } from '#templates/json';
import { managedObjects } from './managed-objects.js';
import { objectChanges, type ObjectChange } from './object-changes.js';
import { RULE_KINDS } from './stand-in-hub.js';
import type { Tree } from './tree.js';

type Verb = 'Added' | 'Changed' | 'Removed';

/** How one rollout differs between two trees. */
export interface Change {
  type: Verb;
  /** If not, clusters that join or change take their turn as newcomers. */
  startsRollout: boolean;
  /** Clusters that have a policy of the rollout and get another revision of it. */
  updated: string[];
  joining: string[];
  leaving: string[];
  moved: { cluster: string; from: string; to: string }[];
  settings: { name: string; before?: string; after?: string }[];
  objects: (ObjectChange & { policy: string; clusters: string[] })[];
}

export interface RuleChange {
  kind: string;
  name: string;
  namespace?: string;
  change: Verb;
}

/** One policy on one cluster, where its copies differ. */
interface Step {
  policy: string;
  cluster: string;
  before?: Copy;
  after?: Copy;
}

export class Comparison {
  #namers: Map<string, string[]> | undefined;

  constructor(
    private readonly base: Tree,
    private readonly head: Tree,
  ) {}

  rules(): RuleChange[] {
    return RULE_KINDS.flatMap(({ kind }) => {
      const specIn = ({ store }: Tree, key: string): unknown =>
        store.get<KubeObject & { spec?: unknown }>(kind, key)?.spec;
      const all = [...this.base.store.list(kind), ...this.head.store.list(kind)];
      return [...new Map(all.map((rule) => [keyOf(rule), rule.metadata]))].flatMap(
        ([key, { name, namespace }]) => {
          const [before, after] = [specIn(this.base, key), specIn(this.head, key)];
          return sameJson(before, after) ? [] : { kind, name, namespace, change: verbFor(before, after) };
        },
      );
    });
  }

  /** Undefined if the rollout with this key is the same in both. */
  async of(key: string): Promise<Change | undefined> {
    const [was, is] = [this.base.rollouts.get(key), this.head.rollouts.get(key)];
    const steps = [...(await this.#arrivals(is)), ...(await this.#departures(was))];
    const clustersOf = (test: (step: Step) => unknown): string[] =>
      [...new Set(steps.filter(test).map(({ cluster }) => cluster))].sort(compareNames);
    const both = was && is && ([was, is] as const);
    const settings = both ? settingChanges(was.rollout.strategy, is.rollout.strategy) : [];
    const moved = both ? moves(...both) : [];
    const isEdited = was?.fingerprint.roots !== is?.fingerprint.roots;
    if (!isEdited && steps.length + settings.length + moved.length === 0) return undefined;
    // A revision that changes with the cluster's own labels, claims or bindings makes it a newcomer.
    const isShared = ({ before, after }: Step): boolean =>
      Boolean(
        before && after && before.clusterDigest === after.clusterDigest && before.enforces === after.enforces,
      );
    return {
      type: verbFor(was, is),
      startsRollout:
        is !== undefined && steps.some(({ after }) => after) && (isEdited || steps.some(isShared)),
      updated: clustersOf(({ before, after }) => before && after),
      joining: clustersOf(({ before }) => !before),
      leaving: clustersOf(({ after }) => !after),
      moved,
      settings,
      objects: await this.#objects(steps, (is ?? was)?.rollout.namespace ?? ''),
    };
  }

  async #arrivals(content: RolloutContent | undefined): Promise<Step[]> {
    const found = await governed(content, this.base);
    return found.flatMap(({ policy, cluster, own: after, other: before }) =>
      before?.revision === after.revision && before.error === after.error
        ? []
        : { policy, cluster, before, after },
    );
  }

  async #departures(content: RolloutContent | undefined): Promise<Step[]> {
    const found = await governed(content, this.head);
    const namespace = content?.rollout.namespace ?? '';
    const stuck = new Set(
      [...new Set(found.map(({ policy }) => policy))].filter((policy) => this.#isStuck(namespace, policy)),
    );
    return found.flatMap(({ policy, cluster, own, other }) =>
      other || stuck.has(policy) ? [] : { policy, cluster, before: own },
    );
  }

  /** The hub removes nothing while a bound placement is missing or misconfigured, unless the policy itself goes. */
  #isStuck(namespace: string, policy: string): boolean {
    const targeting = this.head.desired.targeting(namespace);
    return (
      targeting.root(policy)?.spec.disabled === false &&
      targeting.reach(policy).routes.some(({ selection }) => selection.problem)
    );
  }

  async #objects(steps: readonly Step[], namespace: string): Promise<Change['objects']> {
    const known = new Map<string, ObjectChange[]>();
    const rows = new Map<string, Change['objects'][number]>();
    for (const { policy, cluster, before, after } of steps) {
      // An agent leaves everything alone for a faulty copy, and what it had before one is unknown.
      if (before?.error ?? after?.error) continue;
      const pair = `${policy} ${before?.revision} ${after?.revision}`;
      if (!known.has(pair))
        known.set(pair, objectChanges(await plainSpec(before, this.base), await plainSpec(after, this.head)));
      for (const found of known.get(pair) ?? []) {
        const heir =
          found.change === 'Pruned' && (await this.#heirOf(found.object, cluster, `${namespace}/${policy}`));
        const change: ObjectChange = heir
          ? { ...found, change: 'Abandoned', note: `${heir} names it` }
          : found;
        const key = JSON.stringify([policy, change]);
        if (!rows.has(key)) rows.set(key, { policy, ...change, clusters: [] });
        rows.get(key)?.clusters.push(cluster);
      }
    }
    return [...rows.values()];
  }

  /** Another policy that enforces the object on the cluster, which keeps it from being pruned. */
  async #heirOf(object: string, cluster: string, policy: string): Promise<string | undefined> {
    for (const other of (this.#namers ??= namersIn(this.head)).get(object) ?? []) {
      if (other !== policy && (await this.head.desired.content(other))?.copies.get(cluster)?.enforces)
        return other;
    }
    return undefined;
  }
}

/** One secret is encrypted differently in each revision, so only its plain text can be compared. */
async function plainSpec(copy: Copy | undefined, { copies }: Tree): Promise<PolicySpec | undefined> {
  const { spec, annotations } = (await copy?.content()) ?? {};
  const iv = annotations?.[ANNOTATIONS.encryptionIv];
  if (!spec || !iv) return spec;
  const keys = { key: copies.key.key, iv: Buffer.from(iv, 'base64') };
  const plain = (text: string): string => {
    try {
      return decrypt(text, keys);
    } catch (error) {
      if (error instanceof TemplateError) return text;
      throw error;
    }
  };
  return mapStrings(spec, plain) as PolicySpec;
}

function verbFor(before: unknown, after: unknown): Verb {
  if (before === undefined) return 'Added';
  return after === undefined ? 'Removed' : 'Changed';
}

/** Each copy that the rollout governs, beside the same cluster's in the other tree, under whichever rollout. */
async function governed(
  content: RolloutContent | undefined,
  otherTree: Tree,
): Promise<{ policy: string; cluster: string; own: Copy; other?: Copy }[]> {
  if (!content) return [];
  const { namespace, name, members } = content.rollout;
  const found = [];
  for (const { root, reach } of members) {
    const policy = root.metadata.name;
    const others = (await otherTree.desired.content(`${namespace}/${policy}`))?.copies;
    for (const [cluster, own] of content.members.get(policy)?.copies ?? []) {
      if ((reach.clusters.get(cluster) ?? reach.offline.get(cluster)) === name)
        found.push({ policy, cluster, own, other: others?.get(cluster) });
    }
  }
  return found;
}

/** By an object's title, the roots that want it to exist. */
function namersIn({ rollouts }: Tree): Map<string, string[]> {
  const namers = new Map<string, string[]>();
  const roots = new Set(
    [...rollouts.values()].flatMap(({ rollout }) => rollout.members.map(({ root }) => root)),
  );
  for (const root of roots) {
    for (const { title, forbidden } of managedObjects(root.spec))
      if (!forbidden) namers.set(title, [...(namers.get(title) ?? []), keyOf(root)]);
  }
  return namers;
}

/** Clusters that change their group. Under All there are no groups to compare. */
function moves(was: RolloutContent, is: RolloutContent): Change['moved'] {
  if ([was, is].some(({ rollout }) => rollout.strategy.type === 'All')) return [];
  const earlier = new Map(
    was.rollout.waves.flatMap(({ group, clusters }) => clusters.map((name) => [name, group])),
  );
  return is.rollout.waves.flatMap(({ group: to, clusters }) =>
    clusters.flatMap((cluster) => {
      const from = earlier.get(cluster) ?? to;
      return from === to ? [] : { cluster, from, to };
    }),
  );
}

function settingChanges(before: Strategy, after: Strategy): Change['settings'] {
  const [was, is] = [settingsOf(before), settingsOf(after)];
  return [...new Set([...was.keys(), ...is.keys()])]
    .map((name) => ({ name, before: was.get(name), after: is.get(name) }))
    .filter((setting) => setting.before !== setting.after);
}

/** Only those in effect. */
function settingsOf({ fleet, stages, written }: Strategy): Map<string, string> {
  const settings = new Map<string, string>();
  const fields: [string, unknown][] = fleet
    ? [
        ['FleetStrategy', `${fleet.name} (${fleet.mode})`],
        ['stages', stages],
        ...fleet.settings.flatMap(({ name, value, overruled }): [string, unknown][] =>
          overruled ? [] : [[name, value]],
        ),
      ]
    : fieldsOf(written);
  for (const [name, value] of fields) {
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    if (value !== undefined)
      settings.set(name, settings.has(name) ? `${settings.get(name)} and ${text}` : text);
  }
  return settings;
}
