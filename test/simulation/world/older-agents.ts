import { KINDS, type Policy } from '#api';
import { MemoryAgentLink } from '#engine/in-memory';
import { LEASE_MS } from '../setup.js';
import type { Host, SiteAgent } from './site-agent.js';

export const STAMP = 'policy.open-cluster-management.io/last-replicated';
const ABSENCE_MS = 3000;

/**
 * A stand-in for an agent that writes only the contract's three fields. It does what a replica's spec says, edited
 * or not, renews its Lease without a look at its cluster, and never deletes anything.
 */
export class ScriptedAgent implements SiteAgent {
  /** What it says in place of the truth. `Stale` names the stamp before the current one. */
  quirk?: 'Pending' | 'Stale';
  readonly #link: MemoryAgentLink;
  #stopBeating?: () => void;
  #isCut = false;
  #isDue = false;
  readonly #heard = new Map<string, object>();

  constructor(protected readonly site: Host) {
    this.#link = new MemoryAgentLink(site.stage.store, site.name);
    site.api.listen(() => this.wake());
  }

  get isConnected() {
    return this.#stopBeating !== undefined && !this.#isCut;
  }

  start() {
    this.kill();
    this.#beat();
    this.wake();
  }

  kill() {
    this.#stopBeating?.();
    this.#stopBeating = undefined;
  }

  setCut(cut: boolean) {
    this.#isCut = cut;
    if (this.isConnected) this.start();
  }

  hear(name: string, replica?: Policy) {
    if (this.#heard.get(name) !== replica?.spec) this.wake();
    this.#heard.set(name, replica?.spec);
  }

  wake() {
    if (this.#isDue) return;
    this.#isDue = true;
    this.site.stage.clock.after(0, () => {
      if (this.isConnected && !this.site.api.down) this.pass(this.#link.replicas());
      this.#isDue = false;
    });
  }

  protected pass(replicas: Policy[]) {
    for (const replica of replicas) {
      const verdicts = objectsOf(replica).map((wanted) => this.evaluate(wanted));
      const isCompliant = verdicts.every((verdict) => verdict === 'Compliant');
      const { metadata, status } = replica;
      this.#link.report(metadata.name, {
        stamp:
          this.quirk === 'Stale' ? (status?.lastReplicated ?? 'long ago') : metadata.annotations?.[STAMP],
        compliant: this.quirk === 'Pending' ? 'Pending' : isCompliant ? 'Compliant' : 'NonCompliant',
        rolloutStatus: verdicts.includes('Failed') ? 'Failed' : undefined,
      });
    }
  }

  protected evaluate({ object, enforces }) {
    const { api, forbids } = this.site;
    if (!api.resolve(object)) return 'Failed';
    const live = api.get(object, object.metadata);
    const field = object.spec ? 'spec' : 'data';
    if (live && Object.entries(object[field] ?? {}).every(([key, value]) => live[field]?.[key] === value))
      return 'Compliant';
    if (!enforces) return 'NonCompliant';
    if (forbids) return 'Failed';
    api.put({ ...object, [field]: { ...live?.[field], ...object[field] } });
    return 'Compliant';
  }

  #beat() {
    if (!this.#isCut) this.#link.renew();
    this.#stopBeating = this.site.stage.clock.after(LEASE_MS / 3, () => this.#beat());
  }
}

/**
 * A stand-in for the agent of release 0.1.0, as far as a hub can tell: it knows no stated removal, and prunes by
 * the last terms that it saw once a replica has been missing for 3 s.
 */
export class FirstReleaseAgent extends ScriptedAgent {
  /** By replica: the names of the ConfigMaps that it would prune. */
  readonly #made = new Map<string, string[]>();
  readonly #missingSinceMs = new Map<string, number>();

  protected override pass(replicas: Policy[]) {
    super.pass(replicas);
    const { clock } = this.site.stage;
    const named = new Set(replicas.flatMap(objectsOf).map(({ object }) => object.metadata.name));
    const letGo = (policy: string) => {
      for (const name of this.#made.get(policy) ?? [])
        if (!named.has(name) && !this.site.forbids)
          this.site.api.delete(KINDS.ConfigMap, { namespace: 'apps', name });
      this.#made.delete(policy);
    };
    for (const replica of replicas) {
      const { name, annotations } = replica.metadata;
      this.#missingSinceMs.delete(name);
      if (annotations?.['tranche.dev/waiting']) continue;
      if (replica.spec.remediationAction === 'enforce') letGo(name);
      const prunable = objectsOf(replica).filter(({ prunes }) => prunes);
      this.#made.set(
        name,
        prunable.map(({ object }) => object.metadata.name),
      );
    }
    for (const policy of this.#made.keys()) {
      if (replicas.some(({ metadata }) => metadata.name === policy)) continue;
      if (!this.#missingSinceMs.has(policy)) {
        this.#missingSinceMs.set(policy, clock.now());
        clock.after(ABSENCE_MS, () => this.wake());
      } else if (clock.now() >= this.#missingSinceMs.get(policy)! + ABSENCE_MS) letGo(policy);
    }
  }
}

function objectsOf({ metadata, spec: { remediationAction, 'policy-templates': templates } }: Policy) {
  return templates.flatMap(({ objectDefinition }) => {
    const { spec } = objectDefinition;
    if (!spec['object-templates'])
      return {
        object: objectDefinition,
        enforces: !metadata.annotations?.['tranche.dev/waiting'],
        prunes: false,
      };
    const enforces = remediationAction === 'enforce' && !spec.remediationAction;
    const prunes = enforces && spec.pruneObjectBehavior === 'DeleteAll';
    return spec['object-templates'].map(({ objectDefinition: object }) => ({ object, enforces, prunes }));
  });
}
