import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { compareNames, KINDS, type AuditRecord } from '#api';
import { KubeClient, KubeError, type ListOptions, type ListPage } from '#kube';
import { auditSelector, auditViews, type AuditView } from '#steering/audit';
import type { AuditQuery } from '#steering/schemas';
import { HubCache } from '../../cache/hub-cache.js';
import { Authorization, filtered } from '../access/authorization.js';
import type { Caller } from '../access/permission.js';
import { badContinue, cursorIn, tokenOf, type ExportPage } from './cursor.js';

/** A namespace, and the API server's token within it. */
const cursorSchema = z.tuple([z.string(), z.string()]);
/** Bounds what one request costs the API server. A page may therefore be short, or empty, and not the last. */
const READS_PER_PAGE = 10;

export const LIST_AUDITS = { verb: 'list', resource: KINDS.RolloutRecord } as const;

/** Reads audit records live, a page at a time. The hub keeps none. */
@Injectable()
export class AuditReader {
  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    private readonly authorization: Authorization,
  ) {}

  /** One empty name stands for all. Others are listed one by one, since a token names what it stopped at. */
  async namespacesOf(caller: Caller): Promise<string[]> {
    if (await this.authorization.may(caller, LIST_AUDITS)) return [''];
    // A cluster's namespace runs no rollout, and there may be 100,000 of them.
    const namespaces = [...this.cache.namespaces.keys()].filter((name) => !this.cache.clusters.get(name));
    return filtered(namespaces.sort(compareNames), (namespace) =>
      this.authorization.may(caller, LIST_AUDITS, { namespace }),
    );
  }

  async page(
    namespaces: readonly string[],
    query: AuditQuery,
    sinceMs: number,
  ): Promise<ExportPage<AuditView>> {
    const [from, within] = query.continue ? cursorIn(query.continue, cursorSchema) : ['', ''];
    const left = namespaces.filter((namespace) => namespace >= from);
    // Rights have changed since the page before, and going on would repeat or skip records.
    if (query.continue && left[0] !== from) throw badContinue();
    const items: AuditView[] = [];
    let next = within || undefined;
    for (let reads = 0; reads < READS_PER_PAGE && left.length > 0 && items.length < query.limit; reads++) {
      const page = await this.#read({
        namespace: left[0] || undefined,
        labelSelector: auditSelector(query.rollout),
        pageSize: query.limit - items.length,
        continue: next,
      });
      items.push(...auditViews(page.items, sinceMs));
      next = page.continue;
      if (!next) left.shift();
    }
    return { items, continue: left.length > 0 ? tokenOf([left[0], next ?? '']) : undefined };
  }

  async #read(options: ListOptions): Promise<ListPage<AuditRecord>> {
    try {
      const first = await this.client.listPages<AuditRecord>(KINDS.RolloutRecord, options).next();
      return first.value as ListPage<AuditRecord>;
    } catch (error) {
      const isBadToken = error instanceof KubeError && (error.status === 400 || error.status === 410);
      throw options.continue && isBadToken ? badContinue() : error;
    }
  }
}
