import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { compareNames, KINDS } from '#api';
import { DesiredState, splitKey, type ReplicaTransport } from '#engine';
import { clustersDue, complianceRow, type ComplianceRow } from '#steering/compliance-export';
import type { ComplianceQuery } from '#steering/schemas';
import { HubCache } from '../../cache/hub-cache.js';
import { TRANSPORT } from '../../transport/transport.module.js';
import { Authorization, filtered } from '../access/authorization.js';
import type { Caller } from '../access/permission.js';
import { cursorIn, tokenOf, type ExportPage } from './cursor.js';

/** The policy and the cluster of the last row. */
const cursorSchema = z.tuple([z.string(), z.string()]);

export const LIST_ROLLOUTS = { verb: 'list', resource: KINDS.PolicyRollout } as const;

/** Every policy on every cluster, from the hub's caches. A page works out only the policies that it shows. */
@Injectable()
export class ComplianceReader {
  constructor(
    private readonly cache: HubCache,
    private readonly desiredState: DesiredState,
    private readonly authorization: Authorization,
    @Inject(TRANSPORT) private readonly transport: ReplicaTransport,
  ) {}

  async namespacesOf(caller: Caller): Promise<string[]> {
    const namespaces = [...new Set(this.policies().map((policy) => splitKey(policy).namespace))];
    if (await this.authorization.may(caller, LIST_ROLLOUTS)) return namespaces;
    return filtered(namespaces, (namespace) => this.authorization.may(caller, LIST_ROLLOUTS, { namespace }));
  }

  page(namespaces: readonly string[], query: ComplianceQuery, time: string): ExportPage<ComplianceRow> {
    const [from, after] = query.continue ? cursorIn(query.continue, cursorSchema) : ['', ''];
    const shown = new Set(namespaces);
    const policies = this.policies().filter((key) => key >= from && shown.has(splitKey(key).namespace));
    const items: ComplianceRow[] = [];
    let last = [from, after];
    for (const key of policies.sort(compareNames)) {
      const { namespace, name: policy } = splitKey(key);
      const replicas = this.transport.of(key);
      const due = [...clustersDue(this.desiredState.targeting(namespace), policy).keys()];
      const clusters = [...replicas.keys(), ...due.filter((cluster) => !replicas.has(cluster))];
      for (const cluster of clusters.filter((name) => key > from || name > after).sort(compareNames)) {
        if (items.length === query.limit) return { items, continue: tokenOf(last) };
        const names = { cluster, namespace, policy, time };
        items.push(complianceRow(names, replicas.get(cluster), this.cache.clusters.get(cluster)));
        last = [key, cluster];
      }
    }
    return { items };
  }

  /** As `namespace/name`, with those of which only replicas are left. */
  policies(): string[] {
    return [...new Set([...this.cache.policies.keys(), ...this.transport.policies()])];
  }
}
