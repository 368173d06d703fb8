// What a rollback would do, worked out from what each replica records of the revisions that its cluster has had.
import { compareNames, type PolicyRollout, type RolloutRecord } from '#api';
import { whyNoRollback } from '#planner/orders';
import { Past } from '#planner/past';
import { Restraints, type PolicyContent, type ReplicaState, type Targeting } from '#targeting';
import { decideOrder } from './orders.js';
import type { RollbackEffect } from './rest.js';
import { diffRevisions, type RevisionMember, type RevisionShelf } from './revision-diff.js';
import { restoredRevision, revisionToRestore } from './rollback-orders.js';
import { shortRevision } from './vocabulary.js';

export interface RollbackWorld {
  targeting: Targeting;
  nowMs: number;
  /** Undefined if the reader may not see the stored revisions. */
  shelf: RevisionShelf | undefined;
  /** By cluster, for a root named `namespace/name`. Undefined if the reader may not see them. */
  replicas(policy: string): ReadonlyMap<string, ReplicaState> | undefined;
  /** The reader is the hub, which has all that was kept. */
  isHub?: boolean;
  /** Its copies, and whether they are sure to be those of that revision. */
  render(member: RevisionMember): Promise<{ copies: PolicyContent['copies']; exact: boolean }>;
}

/** In the order in which they are shown. Of a set's members, the first of these counts for the cluster. */
const WAYS = {
  Unknown: ['Unknown', 'not known from what you may read; the REST API and the dashboard can tell'],
  Unkept: ['Unknown', 'may not go back: what templates read for that revision was not kept'],
  Lost: ['Stay', 'would stay: the stored copy of that revision is missing'],
  Chosen: ['Return', 'would go to revision %s'],
  Own: ['Return', 'would go back to the last good revision there, if a kept one gives it'],
  Undo: ['Undo', 'would undo this rollout as far as their agents can, and then only inform'],
  Excepted: ['Stay', 'would stay: under a PolicyException'],
  NeverHad: ['Stay', 'would stay: never had that revision'],
  Informs: ['Stay', 'would go on only informing: no good revision is on record there'],
  There: ['Stay', 'would stay: already on it, or never changed'],
} as const;
type Way = keyof typeof WAYS;

export async function rollbackEffect(
  rollout: PolicyRollout,
  { to, rolloutUID }: { to?: string; rolloutUID?: string },
  world: RollbackWorld,
): Promise<RollbackEffect> {
  const { outcome, message } = decideOrder(
    rollout,
    { order: 'rollback', to, rolloutUID },
    { by: '', at: '' },
  );
  const record = rollout.status as RolloutRecord;
  const answer = { order: 'rollback', rolloutUID: record.rolloutUID, outcome, message } as const;
  if (outcome !== 'Stored') return { ...answer, groups: [] };
  const refusal = to === undefined && whyNoRollback(record);
  if (refusal) return { ...answer, message: `It would only halt this rollout: ${refusal}.`, groups: [] };

  const revision = (to === undefined ? record.lastSucceeded : revisionToRestore(record, to))?.revision;
  const name = shortRevision(revision ?? '');
  const ways = [...(await findWays(rollout, { revision, isChosen: to !== undefined }, world))];
  const groups = Object.entries(WAYS)
    .map(([way, [effect, summary]]) => ({
      effect,
      summary: summary.replace('%s', name),
      clusters: ways.flatMap(([cluster, its]) => (its === way ? cluster : [])).sort(compareNames),
    }))
    .filter(({ clusters }) => clusters.length > 0);
  const { shelf } = world;
  const names = { from: restoredRevision(record) ?? 'current', to: revision ?? '' };
  const has = (wanted: string): boolean | undefined =>
    wanted === 'current' || shelf?.stored.some((member) => member.revision === wanted);
  return {
    ...answer,
    message: revision
      ? `It would roll back to revision ${name}, all at once.`
      : 'It would undo the first rollout, all at once.',
    revision,
    groups,
    diff: shelf && has(names.from) && has(names.to) ? await diffRevisions(record, names, shelf) : undefined,
  };
}

interface Goal {
  revision: string | undefined;
  isChosen: boolean;
}

async function findWays(
  { metadata, status }: PolicyRollout,
  goal: Goal,
  world: RollbackWorld,
): Promise<Map<string, Way>> {
  const past = new Past(metadata.uid ?? '', status?.lastSucceeded);
  const restraints = new Restraints(world.targeting.objects, world.targeting.namespace, world.nowMs);
  const order = Object.keys(WAYS);
  const ways = new Map<string, Way>();
  const note = (cluster: string, way: Way): void => {
    if (order.indexOf(way) <= order.indexOf(ways.get(cluster) ?? 'There')) ways.set(cluster, way);
  };
  for (const { root, reach } of world.targeting.rollout(metadata.name)?.members ?? []) {
    const rendered = await renderKept(root.metadata.uid, goal, world);
    const replicas = world.replicas(`${metadata.namespace}/${root.metadata.name}`);
    for (const [name, governor] of [...reach.clusters, ...reach.offline]) {
      if (governor !== metadata.name) continue;
      const replica = replicas?.get(name);
      const cluster = { name, uid: uidOf(world.targeting, name, replica) };
      const facts = {
        copy: rendered?.copies.get(name),
        exact: rendered?.exact ?? world.shelf !== undefined,
        isChosen: goal.isChosen,
      };
      const own = replicas ? wayOn(cluster, replica, past, facts) : 'Unknown';
      const way = own === 'Unknown' && world.isHub ? 'Unkept' : own;
      note(name, restraints.exceptionOn(root.metadata.name, name) ? 'Excepted' : way);
    }
  }
  return ways;
}

async function renderKept(
  rootUID: string | undefined,
  goal: Goal,
  world: RollbackWorld,
): Promise<Awaited<ReturnType<RollbackWorld['render']>> | undefined> {
  const stored = world.shelf?.stored.find(
    ({ revision, source }) => revision === goal.revision && source.root.metadata.uid === rootUID,
  );
  return stored && world.render(stored);
}

/** Someone who may not list the clusters knows them only by their replicas. */
function uidOf({ objects }: Targeting, cluster: string, replica: ReplicaState | undefined): string {
  return objects.cluster(cluster)?.metadata.uid ?? replica?.release?.cluster ?? '';
}

interface CopyFacts {
  copy: { revision: string; enforces: boolean } | undefined;
  exact: boolean;
  isChosen: boolean;
}

function wayOn(
  cluster: { name: string; uid: string },
  replica: ReplicaState | undefined,
  past: Past,
  facts: CopyFacts,
): Way {
  if (replica === undefined) return 'There';
  const { copy, exact, isChosen } = facts;
  const holds = (revision: string): boolean => !replica.waiting && replica.revision === revision;
  const good = past.goodRevision(cluster, { replica });
  const hasHad = (revision: string): boolean =>
    isChosen ? past.hasHad(cluster, { replica, revision }) : revision === good;
  // Made from what templates read now, the copy may be that of the very change that is to be taken back.
  if (copy && !exact && holds(copy.revision) && (isChosen || copy.revision !== good)) return 'Unknown';
  if (copy && (hasHad(copy.revision) || !copy.enforces)) return holds(copy.revision) ? 'There' : 'Chosen';
  if (isChosen && !exact) return 'Unknown';
  if (good === undefined) return wayWithNoGood(replica);
  if (holds(good)) return isChosen && copy ? 'NeverHad' : isChosen ? 'Lost' : 'There';
  return exact && !copy ? 'Lost' : 'Own';
}

function wayWithNoGood({ waiting, enforces }: ReplicaState): Way {
  return waiting ? 'Informs' : enforces ? 'Undo' : 'There';
}
