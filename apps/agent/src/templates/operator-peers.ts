import {
  KINDS,
  sameJson,
  type KubeObject,
  type OperatorPolicy,
  type OperatorPolicyStatus,
  type Unstructured,
} from '#api';
import type { OperatorPeer } from '#compliance';
import { plansOf, templateKey } from '../assignments/plan.js';
import type { Deliveries } from '../hub/deliveries.js';
import type { TemplateStore } from './template-store.js';

/** What a policy's last evaluation under enforce came to. It is empty for one that is not being enforced. */
interface Statement
  extends Pick<OperatorPolicyStatus, 'resolvedSubscriptionLabel'>, Pick<OperatorPeer, 'consent'> {
  /** Whether the order behind that evaluation still stands. */
  stands?: () => boolean;
}

export function peerOf(
  { metadata }: KubeObject,
  { resolvedSubscriptionLabel: operator }: Statement,
  consent: OperatorPeer['consent'],
): OperatorPeer[] {
  return operator ? [{ policy: `${metadata.name}.${metadata.namespace}`, operator, consent }] : [];
}

/** What the OperatorPolicies on a cluster know of each other: two may name one operator, or share an InstallPlan. */
export class OperatorPeers {
  readonly #statements = new Map<string, Statement>();

  constructor(
    private readonly store: TemplateStore,
    private readonly deliveries: Deliveries,
    private readonly wake: (template: Unstructured) => void,
  ) {}

  state(name: string, statement: Statement): void {
    const gist = (each?: Statement): unknown =>
      each && [each.resolvedSubscriptionLabel, each.consent, each.stands?.()];
    const isNews = !sameJson(gist(this.#statements.get(name)), gist(statement));
    this.#statements.set(name, statement);
    for (const other of isNews ? this.store.all(KINDS.OperatorPolicy) : [])
      if (other.metadata.name !== name) this.wake(other);
  }

  /** The enforced ones but `name` and the templates of `policy`. A revision that waits enforces nothing. */
  of(name: string, policy?: string): OperatorPeer[] {
    return (this.store.all(KINDS.OperatorPolicy) as OperatorPolicy[]).flatMap((other) => {
      const owner = this.store.ownerOf(other);
      if (other.metadata.name === name || (policy && owner === policy) || !this.#isEnforced(other, owner))
        return [];
      // After a restart, the stored status keeps the first to be evaluated from overruling the others.
      const statement: Statement = this.#statements.get(other.metadata.name) ?? other.status ?? {};
      return peerOf(other, statement, statement.stands?.() ? statement.consent : undefined);
    });
  }

  #isEnforced(template: OperatorPolicy, owner: string | undefined): boolean {
    if (!owner) return template.spec.remediationAction?.toLowerCase() === 'enforce';
    const { state, assignment } = this.deliveries.get(owner) ?? {};
    const plans = assignment && state === 'InForce' ? plansOf(assignment) : [];
    return plans.some(({ key, enforce }) => enforce && key === templateKey(template));
  }
}
