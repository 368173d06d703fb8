import type { PolicyRollout, PolicySpec } from '#api';
import { Past, type Slot } from '#planner';
import type { Copy } from '#replica';
import type { PolicyContent, RolloutContent } from './content.js';
import type { ReplicaState } from './replica-state.js';
import type { Targeting } from './targeting.js';

/** `rootSpec` is the stored one that it was made from. */
type RestoredCopy = Copy & Pick<Slot, 'fallsBack' | 'guess'> & { rootSpec: PolicySpec };

/** By member name, then by cluster. */
export type RestoredCopies = ReadonlyMap<string, ReadonlyMap<string, RestoredCopy>>;

export interface KeptContent extends PolicyContent {
  /** What its templates read was not kept, so they were told what the hub holds now. */
  isGuess?: boolean;
}

interface RollbackInputs {
  targeting: Targeting;
  content: RolloutContent;
  stored: PolicyRollout;
  replicas(policy: string): ReadonlyMap<string, ReplicaState>;
}

interface Wanted {
  policy: string;
  cluster: string;
  revision: string;
}

/**
 * The copies for a rollback: each cluster's own last good revision where a stored one gives it, and else that of
 * the last Succeeded rollout. A chosen revision comes first, for a cluster that has had it. The planner releases a copy only to a cluster that has had it.
 *
 * @param lastSucceeded By member name. Empty if its stored revision is missing.
 * @param earlier The other stored revisions, newest first. They are read only as far as some cluster needs them.
 */
export async function restoreCopies(
  inputs: RollbackInputs,
  lastSucceeded: ReadonlyMap<string, KeptContent>,
  earlier: () => AsyncIterable<ReadonlyMap<string, PolicyContent>>,
): Promise<RestoredCopies> {
  const { targeting, content, stored } = inputs;
  const past = new Past(stored.metadata.uid ?? '', stored.status?.lastSucceeded);
  const restored = new Map<string, Map<string, RestoredCopy>>();
  const isChosen = stored.status?.rollback?.to !== undefined;
  let wanted: Wanted[] = [];
  for (const [policy, current] of content.members) {
    const kept = lastSucceeded.get(policy);
    const copies = new Map<string, RestoredCopy>(
      kept &&
        [...kept.copies].map(([cluster, copy]) => [cluster, { ...copy, rootSpec: kept.source.root.spec }]),
    );
    restored.set(policy, copies);
    for (const [cluster, replica] of inputs.replicas(`${targeting.namespace}/${policy}`)) {
      const uid = targeting.objects.cluster(cluster)?.metadata.uid ?? '';
      const copy = copies.get(cluster);
      const revision = ownWayBack({ name: cluster, uid }, replica, copy?.revision, past, stored);
      if (revision !== undefined) wanted.push({ policy, cluster, revision });
      if (!copy || !kept?.isGuess) continue;
      // A cluster's last good revision proves a guess right. That it once had the copy proves nothing.
      if (isChosen || copy.revision !== past.goodRevision({ name: cluster, uid }, { replica }))
        copies.set(cluster, guessed(copy, current.copies.get(cluster)));
    }
  }
  for await (const members of wanted.length > 0 ? earlier() : []) {
    wanted = wanted.filter(({ policy, cluster, revision }) => {
      const member = members.get(policy);
      const copy = member?.copies.get(cluster);
      if (!member || copy?.revision !== revision) return true;
      const fallsBack = isChosen || undefined;
      restored.get(policy)?.set(cluster, { ...copy, fallsBack, rootSpec: member.source.root.spec });
      return false;
    });
    if (wanted.length === 0) break;
  }
  return restored;
}

function guessed(copy: RestoredCopy, current: Copy | undefined): RestoredCopy {
  return { ...copy, guess: copy.revision === current?.revision ? 'AsNow' : 'Other' };
}

/** The cluster's last good revision, unless `latest` will do for it. */
function ownWayBack(
  cluster: { name: string; uid: string },
  replica: ReplicaState,
  latest: string | undefined,
  past: Past,
  { status }: PolicyRollout,
): string | undefined {
  const good = past.goodRevision(cluster, { replica });
  if (latest === undefined) return good;
  // 0.1.0 rolled such a cluster back to the latest, and an upgrade moves nobody.
  const isThere = !replica.waiting && replica.revision === latest && !status?.bookkeeping.returners;
  const isChosen = status?.rollback?.to !== undefined && past.hasHad(cluster, { replica, revision: latest });
  return good === latest || isThere || isChosen ? undefined : good;
}
