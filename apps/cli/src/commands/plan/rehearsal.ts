import type { Policy, PolicyRollout, PolicySet, RolloutEvent, RolloutRecord } from '#api';
import { keyOf, rolloutKey, type Step } from '#engine';
import { MemoryHub } from '#engine/in-memory';
import { emptyGroups, pacingAmong } from '#planner';
import type { RolloutContent } from '#targeting';
import type { LocalCopies } from '../../copies.js';
import { StandInAgents, type Mishaps } from './stand-in-agents.js';
import { eagerRenderingOf, RULE_KINDS, type VirtualStore } from './stand-in-hub.js';

export interface Rehearsed {
  timeline: { afterSeconds: number; type: RolloutEvent['type']; message: string }[];
  outcome: Pick<RolloutRecord, 'rolloutStatus' | 'reason' | 'message'> & {
    afterSeconds: number;
    /** The clusters that enforced the change. */
    reached: string[];
    /** The rollout was still going when the play was cut short. */
    cutShort: boolean;
  };
}

/** Bounds the work, in clusters times moments. One at a time over 10,000 clusters would take hours. */
const MAX_EFFORT = 10_000_000;
/** What a moment costs whatever the size of the fleet, in clusters. */
const LEAST_EFFORT = 500;
/** Long enough for a hub to store what it has kept back. */
const SETTLING_MS = 5000;
const DAY_MS = 86_400_000;
const NO_MISHAPS: Mishaps = { failing: new Set(), offline: new Set() };

/** Plays rollouts through the real engine on a virtual clock. Approvals come at once, and checks pass. */
export async function rehearse(
  store: VirtualStore,
  copies: LocalCopies,
  contents: ReadonlyMap<string, RolloutContent>,
  mishaps: Mishaps,
): Promise<Map<string, Rehearsed>> {
  const { clock } = store;
  const keys = [...contents.keys()];
  if ([...contents.values()].some(({ rollout }) => rollout.strategy.rollsBack))
    await playThePast(store, copies, keys);

  const startMs = clock.now();
  const timelines = new Map(keys.map((key): [string, Rehearsed['timeline']] => [key, []]));
  const agents = new StandInAgents(store, mishaps);
  const cutShort = await play(store, copies, keys, ({ event, record }) => {
    const { type, message } = event;
    const afterSeconds = Math.round((clock.now() - startMs) / 1000);
    timelines.get(keyOf(record))?.push({ afterSeconds, type, message });
    if (type === 'ApprovalNeeded') approve(store, keyOf(record), event, contents.get(keyOf(record)));
  });

  const played = new Map<string, Rehearsed>();
  for (const [key, timeline] of timelines) {
    const stored = store.get<PolicyRollout>('PolicyRollout', key);
    if (!stored?.status) continue;
    const { rolloutStatus, reason, message } = stored.status;
    const afterSeconds = timeline.at(-1)?.afterSeconds ?? 0;
    const reached = [...(agents.reached.get(stored.metadata.uid) ?? [])];
    const outcome = { rolloutStatus, reason, message, afterSeconds, reached };
    played.set(key, { timeline, outcome: { ...outcome, cutShort: cutShort && !isOver(stored) } });
  }
  return played;
}

/** A real fleet has an earlier revision behind it, which a rollback goes back to. Here that is an empty one. */
async function playThePast(store: VirtualStore, copies: LocalCopies, keys: readonly string[]): Promise<void> {
  const { clock } = store;
  const startMs = clock.now();
  const owners = [...store.list<Policy>('Policy'), ...store.list<PolicySet>('PolicySet')];
  const rules = RULE_KINDS.flatMap(({ kind }) => store.list(kind));
  for (const rule of rules) store.delete(rule.kind, keyOf(rule));
  for (const owner of owners) {
    const rolloutStrategy = owner.spec.rolloutStrategy && { type: 'All' };
    const emptied = 'policies' in owner.spec ? {} : { 'policy-templates': [], dependencies: undefined };
    store.apply({ ...owner, spec: { ...owner.spec, ...emptied, rolloutStrategy } });
  }
  clock.jump(-DAY_MS);
  const agents = new StandInAgents(store, NO_MISHAPS);
  await play(store, copies, keys);
  agents.stop();
  clock.jump(startMs - clock.now());
  for (const object of [...rules, ...owners]) store.apply(object);
}

/** Runs a hub until the rollouts are over or nothing more can happen. Says whether it stopped at its limit instead. */
async function play(
  store: VirtualStore,
  copies: LocalCopies,
  keys: readonly string[],
  onStep?: (step: Step) => void,
): Promise<boolean> {
  const { clock } = store;
  const hub = new MemoryHub(store, {
    rendering: eagerRenderingOf(copies),
    builtinPlacement: false,
    writesRootStatus: false,
    gathersEvents: true,
    onStep,
  });
  // Rendering takes real time, during which the virtual clock must stand still.
  for (const kind of ['Policy', 'PolicySet'] as const) {
    for (const { metadata } of store.list(kind))
      await hub.engine.desiredState.entry(rolloutKey(metadata.namespace ?? '', kind, metadata.name));
  }
  await clock.advance(0);
  let effort = 0;
  while (clock.nextInMs !== undefined && effort < MAX_EFFORT && hub.errors.length === 0) {
    const running = keys
      .flatMap((key) => store.get<PolicyRollout>('PolicyRollout', key) ?? [])
      .filter((stored) => !isOver(stored));
    if (running.length === 0) break;
    effort += running.reduce((sum, { status }) => sum + (status?.summary?.clusters ?? 0), LEAST_EFFORT);
    await clock.advance(clock.nextInMs);
  }
  await clock.advance(SETTLING_MS);
  hub.stop();
  if (hub.errors.length > 0) throw hub.errors[0];
  return effort >= MAX_EFFORT;
}

function isOver({ status }: PolicyRollout): boolean {
  return Boolean(status?.halt ?? status?.finishedAt);
}

/** As many people approve as the wave needs. */
function approve(
  store: VirtualStore,
  key: string,
  { wave: group = '', rolloutUID, at }: RolloutEvent,
  content: RolloutContent | undefined,
): void {
  const stored = store.get<PolicyRollout>('PolicyRollout', key);
  const wave = content?.rollout.waves.find(({ name }) => name === group);
  const length =
    content && wave
      ? pacingAmong(wave, emptyGroups(content.rollout.waves), content.rollout.strategy).approvals
      : 1;
  const given = Array.from({ length }, (_, index) => ({
    group,
    rolloutUID,
    at,
    by: length > 1 ? `approver-${index + 1}` : undefined,
  }));
  const approvals = [...(stored?.spec?.approvals ?? []), ...given];
  if (stored) store.update({ ...stored, spec: { ...stored.spec, approvals } });
}
