import { describe, expect, it } from 'vitest';
import { canonicalJson, isKind, KINDS, LABELS } from '#api';
import { validate } from '#api/schemas';
import { isRolledBack, plan } from '#planner';
import {
  gatherContent,
  hubObjectsFrom,
  readReplica,
  renderPolicy,
  restoreCopies,
  takeSnapshot,
  Targeting,
} from '#targeting';
import { LocalCopies } from '../../apps/cli/src/copies.js';
import { decide } from '../../apps/hub/src/automation/decide.js';
import { released } from './fixtures.js';

describe.each(released('hub-objects.json'))('the objects that %s stored', (_, { takenAt, objects }) => {
  const nowMs = Date.parse(takenAt);
  const ofKind = (resource) => objects.filter((object) => isKind(object, resource));
  const replicas = ofKind(KINDS.Policy)
    .filter(({ metadata }) => metadata.labels?.[LABELS.rootPolicy])
    .map((replica) => readReplica(replica, undefined, nowMs, true));
  const copies = LocalCopies.fromFiles(objects);

  it('are all still valid', () => {
    expect(objects.flatMap((object) => validate(object))).toEqual([]);
  });

  it('resume an automation at its place in the timeline', () => {
    const [automation] = ofKind(KINDS.PolicyAutomation);
    const sources = ofKind(KINDS.PolicyRollout)
      .filter(({ metadata }) => metadata.name === 'policy-soaking')
      .map((rollout) => ({ name: rollout.metadata.name, rollout }));
    const { status, next } = decide(automation, { sources }, nowMs);
    expect([JSON.parse(canonicalJson(status)), next]).toEqual([automation.status, undefined]);
  });

  it.each(ofKind(KINDS.PolicyRollout).map((stored) => [stored.metadata.name, stored.status.reason, stored]))(
    'resume %s (%s) with no write',
    async (name, _reason, stored) => {
      const targeting = new Targeting(hubObjectsFrom(objects, true), stored.metadata.namespace);
      const render = (source) => renderPolicy(targeting, source, copies);
      const content = await gatherContent(targeting, targeting.rollout(name), (key) =>
        render(copies.sourceOf(targeting.root(key.split('/')[1]))),
      );
      const kept = ofKind(KINDS.ControllerRevision).filter(
        ({ metadata }) => metadata.ownerReferences[0].uid === stored.metadata.uid,
      );
      const lastSucceeded = new Map(
        await Promise.all(kept.map(async ({ data }) => [data.root.metadata.name, await render(data)])),
      );
      const replicasOf = (policy) =>
        new Map(replicas.filter((each) => each.policy === policy).map((each) => [each.cluster, each]));
      const restored = await restoreCopies(
        { targeting, content, stored, replicas: replicasOf },
        lastSucceeded,
        () => [],
      );

      const { record, writes, removals, pauseFirst } = plan(
        takeSnapshot({
          targeting,
          // Only a live hub can tell the versions of its inputs.
          content: { ...content, inputs: stored.status.inputs },
          restored: isRolledBack(stored.status) ? restored : undefined,
          stored,
          nowMs,
          watchedVersion: Math.max(...replicas.map(({ version }) => version)),
          quietUntilMs: 0,
          graceMs: 0,
          leftAtMs: () => 0,
          replicas: replicasOf,
          records: () => ofKind(KINDS.PolicyRollout),
          renewedAtMs: () => undefined,
          agentOn: () => undefined,
          hasDependents: () => false,
          refusal: () => undefined,
        }),
        nowMs,
      );

      expect([writes, removals, pauseFirst]).toEqual([[], [], false]);
      // Only the hub's own notes may take a newer form.
      const { round } = stored.status.bookkeeping;
      expect(JSON.parse(canonicalJson(record))).toEqual({
        ...stored.status,
        bookkeeping: expect.objectContaining({ round }),
      });
    },
  );
});
