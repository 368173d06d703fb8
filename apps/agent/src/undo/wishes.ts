import { isKind, KINDS, type ConfigurationPolicy, type KubeObject, type OperatorPolicy } from '#api';
import {
  demandsOf,
  isMet,
  objectKey,
  operatorDemandsOf,
  type Case,
  type ClusterPort,
  type SecretHolders,
  type Demand,
  type ObjectRef,
} from '#compliance';
import type { TemplatePlan } from '../assignments/plan.js';
import { claimsOf, type Claimant } from '../pruning/claims.js';
import type { EvaluatorTools } from '../templates/evaluator.js';
import type { Holdings } from './chapters.js';

/** Where a revision is applied: on the cluster, or in a rehearsal. */
export interface Setting {
  port: ClusterPort;
  secretHolders: SecretHolders;
  /** The templates that enforce. */
  plans: TemplatePlan[];
}

interface Wish {
  demand: Demand;
  plan: TemplatePlan;
}

/** What a revision's templates ask of each object, once rendered. */
export class Wishes {
  private constructor(
    private readonly byObject: Map<string, Wish[]>,
    private readonly unrendered: Claimant[],
  ) {}

  /** @param precedents Those that held before the steps which are to be reversed. */
  static async of(
    { clock, keyring, cluster, clusterName: namespace }: EvaluatorTools,
    { port, plans, secretHolders }: Setting,
    precedents: Holdings['precedents'] = [],
  ): Promise<Wishes> {
    const byObject = new Map<string, Wish[]>();
    const unrendered: Claimant[] = [];
    for (const plan of plans) {
      const { definition, name, fault } = plan;
      const isOperator = isKind(definition, KINDS.OperatorPolicy);
      if (!isOperator && !isKind(definition, KINDS.ConfigurationPolicy)) continue;
      const options = {
        now: () => new Date(clock.now()),
        decryptionKeys: () => keyring.keys({ fresh: true }),
        secretHolders,
        precedents: new Map(precedents).get(name),
        catalogs: cluster.objects,
      };
      const placed = { ...definition, metadata: { ...definition.metadata, namespace } };
      const { demands, isWhole } = fault
        ? { demands: [], isWhole: false }
        : await (isOperator
            ? operatorDemandsOf(placed as OperatorPolicy, port, options)
            : demandsOf(definition as ConfigurationPolicy, port, options));
      if (!isWhole) unrendered.push({ definition, manages: true, rows: [], evaluated: false });
      for (const demand of demands) {
        const key = objectKey(subjectOf(demand));
        byObject.set(key, [...(byObject.get(key) ?? []), { demand, plan }]);
      }
    }
    return new Wishes(byObject, unrendered);
  }

  /** A demand whose template may still have to wait counts only if the object meets it already. */
  caseOf(
    object: ObjectRef,
    live: KubeObject | undefined,
    isDue: (plan: TemplatePlan) => boolean,
  ): Pick<Case, 'demands' | 'stays'> {
    const wishes = this.#on(object).filter(({ demand }) => demand.entry.type !== 'mustnothave');
    const due = wishes.filter(({ demand, plan }) => isDue(plan) || (live && isMet(demand, live)));
    return { demands: due.map(({ demand }) => demand), stays: wishes.length > 0 };
  }

  forbids(object: ObjectRef): boolean {
    return this.#on(object).at(-1)?.demand.entry.type === 'mustnothave';
  }

  /** The templates that name it. */
  namers(object: ObjectRef): string[] {
    return this.#on(object).map(({ plan }) => plan.name);
  }

  /** Whether an entry that cannot be rendered may be about it. */
  mayName({ apiVersion, kind, metadata }: ObjectRef): boolean {
    return claimsOf(this.unrendered)({ apiVersion, kind, ...metadata, uid: '' });
  }

  #on(object: ObjectRef): Wish[] {
    return this.byObject.get(objectKey(object)) ?? [];
  }
}

function subjectOf({ resource: { apiVersion, kind }, name = '', namespace }: Demand): ObjectRef {
  return { apiVersion, kind, metadata: { name, namespace } };
}
