import { KINDS, type PolicyRollout } from '#api';
import { binding, object } from '../../support/builders.js';
import { GROUPS, policiesOf, strategyOf, type Setup } from '../setup.js';
import { inputsOf, NAMESPACE, placementOf, rootOf, type Version } from './manifests.js';
import type { Stage } from './stage.js';

/** `stated` is the setup's, `none` leaves the field out, and `All` says so. */
export type StrategyChoice = 'stated' | 'none' | 'All';

export interface Root {
  version: Version;
  state: 'enabled' | 'disabled' | 'deleted';
  /** Every version that it has had, oldest first. */
  past: Version[];
}

interface Surroundings extends Stage {
  readonly oracle: { onOrder(rollout: string, kind: string, subject: string | undefined, by: string): void };
  /** The placement controller's part. */
  decide(): void;
}

/** The person who owns the policies: the files that they keep, and the orders that they give. */
export class User {
  readonly versions = new Map<string, Version>();
  readonly roots = new Map<string, Root>();
  /** By the name of a Policy or PolicySet. */
  readonly strategies = new Map<string, StrategyChoice>();
  readonly unbound = new Set<string>();
  readonly inputs = Object.fromEntries(GROUPS.map((group) => [group, 'i0']));
  fleets = ['in'];
  /** What a Required FleetStrategy states, while there is one. */
  fleetStrategy?: Setup;
  #orders = 0;

  constructor(private readonly world: Surroundings) {
    const { setup } = world;
    for (const policy of policiesOf(setup)) {
      const version = this.newVersion({
        policy,
        enforces: setup.content !== 'ConstraintTemplate',
        prunes: setup.prunes,
        hasParcel: policy === 'web' && setup.content === 'ConfigMap',
      });
      this.roots.set(policy, { version, state: 'enabled', past: [version] });
      this.strategies.set(
        this.ownerOf(policy),
        setup.fromScratch ? 'stated' : setup.policies === 'set' ? 'All' : 'none',
      );
    }
  }

  /** The Policy or PolicySet that has the strategy and the binding. */
  ownerOf(policy: string): string {
    return this.world.setup.policies === 'set' ? 'app' : policy;
  }

  newVersion(traits: Omit<Version, 'name'>): Version {
    const version = { ...traits, name: `v${this.versions.size}` };
    this.versions.set(version.name, version);
    return version;
  }

  /** Applies a new version of a policy, and says what is special about it. */
  edit(policy: string, change: Partial<Version> = {}): string {
    const root = this.roots.get(policy)!;
    const version = this.newVersion({ ...root.version, flaw: undefined, ...change });
    this.setVersion(version);
    const { name, enforces, prunes, hasParcel, flaw } = version;
    const traits = [enforces ? 'enforce' : 'inform', prunes && 'prunes', hasParcel && 'parcel', flaw];
    return `apply ${policy} ${name} (${traits.filter(Boolean).join(', ')})`;
  }

  setVersion(version: Version) {
    const root = this.roots.get(version.policy)!;
    root.version = version;
    root.past.push(version);
    this.applyRoot(version.policy);
  }

  applyRoot(policy: string) {
    const { version, state } = this.roots.get(policy)!;
    const { setup, store } = this.world;
    if (state === 'deleted') return store.delete('Policy', `${NAMESPACE}/${policy}`);
    const spec = { disabled: state === 'disabled', rolloutStrategy: this.#strategy(policy) };
    store.apply(rootOf(setup, version, spec));
  }

  applyOwner(owner: string) {
    if (owner !== 'app') return this.applyRoot(owner);
    const spec = { policies: [...this.roots.keys()], rolloutStrategy: this.#strategy(owner) };
    this.world.store.apply(object(KINDS.PolicySet, `${NAMESPACE}/app`, { spec }));
  }

  applyBindings() {
    const { store } = this.world;
    for (const owner of this.strategies.keys()) {
      const subject = object(owner === 'app' ? KINDS.PolicySet : KINDS.Policy, `${NAMESPACE}/${owner}`);
      if (this.unbound.has(owner)) store.delete('PlacementBinding', `${NAMESPACE}/${owner}`);
      else store.apply(binding(subject, 'fleet'));
    }
  }

  applyPlacement() {
    this.world.store.apply(placementOf(this.world.setup, this.fleets));
    this.world.decide();
  }

  applyInputs() {
    this.world.store.apply(inputsOf(this.inputs));
  }

  record(rollout: string): PolicyRollout | undefined {
    return this.world.store.get('PolicyRollout', `${NAMESPACE}/${rollout}`);
  }

  /** Gives an order for the rollout that the record shows. Its subject is a group or a cluster. False with no record. */
  order(
    rollout: string,
    kind: 'pause' | 'resume' | 'approve' | 'retry' | 'rollback' | 'confirm' | 'skip' | 'expedite',
    subject?: string,
    by = 'ann',
  ) {
    const stored = this.record(rollout);
    if (!stored?.status || (kind === 'confirm' && !stored.status.removal)) return false;
    const order = { rolloutUID: stored.status.rolloutUID, at: `order ${++this.#orders}`, by, reason: 'why' };
    const change = {
      pause: { paused: true },
      resume: { paused: false },
      approve: { approvals: [...(stored.spec?.approvals ?? []), { ...order, group: subject }] },
      skip: { skips: [...(stored.spec?.skips ?? []), { ...order, clusters: [subject] }] },
      expedite: { expedite: order },
      retry: { retry: order },
      rollback: { rollback: order },
      confirm: { confirmRemoval: { token: stored.status.removal?.token, at: order.at } },
    }[kind];
    this.world.oracle.onOrder(rollout, kind, subject, by);
    this.world.store.update({ ...stored, spec: { ...stored.spec, ...change } });
    return true;
  }

  #strategy(owner: string) {
    const choice = this.strategies.get(owner);
    return choice === 'stated'
      ? strategyOf(this.world.setup)
      : choice === 'All'
        ? { type: 'All' }
        : undefined;
  }
}
