import { digest, ROLLOUT_LIMITS, type Bookkeeping, type Policy, type RolloutInput } from '#api';
import { FleetChecksums } from '#planner';
import {
  emptiedCopy,
  sourceDigest,
  type Copy,
  type CopyRequest,
  type CopySource,
  type Lookups,
} from '#replica';
import { findGroupCycle } from './cycles.js';
import { Uniform } from './map-view.js';
import { withdrawalOf, type Rollout, type Targeting } from './targeting.js';

/** What makes copies: the hub's rendering service, or the same from files. */
export interface Rendering {
  sourceOf(root: Policy): CopySource;
  /** Templates are told `kept`, where it has an answer. */
  render(source: CopySource, requests: readonly CopyRequest[], kept?: Lookups): Promise<Rendered>;
}

export interface Rendered {
  copies: Copy[];
  inputs: RolloutInput[];
  /** What the templates read. Undefined if that is too big to keep. */
  lookups?: () => Lookups | undefined;
}

/** One policy's copy for each cluster that it reaches, or that dropped out offline. */
export interface PolicyContent {
  source: CopySource;
  copies: ReadonlyMap<string, Copy>;
  /** What a staged removal releases. */
  emptied: Copy;
  inputs: readonly RolloutInput[];
  lookups?: Rendered['lookups'];
  /** The root policies that it depends on anywhere, as `namespace/name`. */
  dependsOn: readonly string[];
}

/** What a rollout delivers. It changes only with the hub's objects, never with a report. */
export interface RolloutContent {
  rollout: Rollout;
  /** By member name. */
  members: ReadonlyMap<string, PolicyContent>;
  /** By `namespace/name`: the policies that the members depend on. */
  dependencies: ReadonlyMap<string, PolicyContent>;
  cycle?: readonly string[];
  fingerprint: Bookkeeping['fingerprint'];
  inputs: RolloutInput[];
}

export async function renderPolicy(
  targeting: Targeting,
  source: CopySource,
  rendering: Pick<Rendering, 'render'>,
  kept?: Lookups,
): Promise<PolicyContent> {
  const { name } = source.root.metadata;
  const reach = targeting.reach(name);
  const ordered = reach.routes.some(({ set }) => set?.spec.orderPolicies);
  const requests = [...reach.clusters.keys(), ...reach.offline.keys()].flatMap((clusterName) => {
    const cluster = targeting.objects.cluster(clusterName);
    const after = ordered ? targeting.predecessor(name, clusterName) : undefined;
    return cluster ? { cluster, enforce: reach.enforced.has(clusterName), after } : [];
  });
  const { copies, inputs, lookups } = await rendering.render(source, requests, kept);
  const distinct = [...new Set(copies)];
  const [first] = distinct;
  const isPlain =
    first && distinct.length === 1 && copies.length === reach.clusters.size + reach.offline.size;
  return {
    source,
    inputs,
    lookups,
    emptied: emptiedCopy(source.root),
    copies: isPlain
      ? new Uniform([reach.clusters, reach.offline], first)
      : new Map(copies.map((copy, index) => [requests[index]?.cluster.metadata.name ?? '', copy])),
    dependsOn: [...new Set(distinct.flatMap(({ dependsOn }) => dependsOn))],
  };
}

/** @param contentOf Gives a root policy's content by `namespace/name`, or undefined if it does not exist. */
export async function gatherContent(
  targeting: Targeting,
  rollout: Rollout,
  contentOf: (policy: string) => Promise<PolicyContent | undefined>,
): Promise<RolloutContent> {
  const keyOf = (name: string): string => `${rollout.namespace}/${name}`;
  const starts = rollout.members.map(({ root }) => keyOf(root.metadata.name));
  const reached = new Map<string, PolicyContent>();
  const keys = new Set(starts);
  for (const key of keys) {
    const content = await contentOf(key);
    if (!content) continue;
    reached.set(key, content);
    for (const dependency of content.dependsOn) keys.add(dependency);
  }
  const members = new Map(
    starts.flatMap((key) => {
      const content = reached.get(key);
      return content ? [[content.source.root.metadata.name, content] as const] : [];
    }),
  );
  const inputs = new Map(
    [...members.values()].flatMap((member) => member.inputs.map((input) => [digest(input), input])),
  );
  return {
    rollout,
    members,
    dependencies: reached,
    cycle: findGroupCycle(
      `PolicySet ${keyOf(rollout.owner.metadata.name)}`,
      starts,
      (policy) => reached.get(policy)?.dependsOn ?? [],
    ),
    fingerprint: fingerprintOf(targeting, rollout, members),
    inputs: [...inputs.values()].slice(0, ROLLOUT_LIMITS.inputs * 10),
  };
}

/** Stored, and compared after an upgrade: what goes into these digests must never change. */
function fingerprintOf(
  targeting: Targeting,
  { name, owner, strategy, members: listed }: Rollout,
  members: ReadonlyMap<string, PolicyContent>,
): Bookkeeping['fingerprint'] {
  const sources = [...members.values()].map(({ source }) => source);
  const ordered = 'orderPolicies' in owner.spec && owner.spec.orderPolicies === true;
  const digests = sources.map(({ root }) => sourceDigest(root));
  // A staged removal from every cluster is a rollout of its own, which no approval or halt carries over to.
  const withdrawn = strategy.stagedRemoval ? listed.filter(({ root }) => withdrawalOf(root)) : [];
  const roots = digest([
    ordered,
    ordered ? digests : digests.sort(),
    ...withdrawn.map(({ root }) => root.metadata.name),
  ]);
  const overrides = sources.flatMap(({ overrides }) =>
    overrides.map(({ metadata, spec }) => digest([metadata.name, spec])),
  );

  const checksums = new FleetChecksums();
  for (const { root, reach } of listed) {
    const policy = root.metadata.name;
    const isOrdered = reach.routes.some(({ set }) => set?.spec.orderPolicies);
    for (const [clusterName, copy] of members.get(policy)?.copies ?? []) {
      // One that is offline counts too, or it could return to content that changed under an old approval.
      const governor = reach.clusters.get(clusterName) ?? reach.offline.get(clusterName);
      const cluster = governor === name ? targeting.objects.cluster(clusterName) : undefined;
      if (!cluster) continue;
      const after = isOrdered ? targeting.predecessor(policy, clusterName) : '';
      const own = `${policy} ${reach.enforced.has(clusterName)} ${after} ${copy.clusterDigest} ${cluster.metadata.uid}`;
      checksums.add(clusterName, own, copy.revision);
    }
  }
  const dependedOn = [...members.values()].flatMap(({ dependsOn }) => dependsOn);
  const foreign = new Set(dependedOn.filter((key) => !members.has(key.slice(key.indexOf('/') + 1))));
  const dependencies = foreign.size > 0 ? digest([...foreign].sort()).slice(0, 12) : undefined;
  return { roots, sources: digest([roots, overrides.sort()]), dependencies, ...checksums.sums };
}
