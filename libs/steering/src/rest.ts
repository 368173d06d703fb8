/**
 * What the REST API sends and takes, as types alone. Under `/api/v1`, with
 * `R` for `/namespaces/{namespace}/rollouts/{name}`:
 *
 * | `GET /whoami`, `/rights`                       | Identity, Rights                       |
 * | `GET [/namespaces/{namespace}]/rollouts`       | Page<Rollout>                          |
 * | `GET R`, `R/history`, `R/access`               | RolloutDetail, RolloutHistory, Access  |
 * | `GET R/clusters`, `R/grid`, `R/diff`           | Page<RolloutCluster>, Grid, GroupedDiff|
 * | `GET R/revisions/diff`, `R/leftovers`          | RevisionDiff, Leftovers                |
 * | `GET R/rollback`                               | RollbackEffect                         |
 * | `POST R/{order}`                               | OrderResult                            |
 * | `GET /events`, `R/events`                      | RolloutListEvents, RolloutEvents       |
 * | `GET /clusters`, `/clusters/{name}`            | Page<Cluster>, ClusterDetail           |
 * | `GET /fleet`                                   | Fleet                                  |
 * | `GET [/namespaces/{namespace}]/policies`       | Page<PolicyView>                       |
 * | `GET [/namespaces/{namespace}]/policysets`     | Page<PolicySetView>                    |
 */
import type { z } from 'zod';
import type * as schemas from './schemas.js';

export type { OrderName } from './vocabulary.js';

export type Problem = z.infer<typeof schemas.problemSchema>;
export type Identity = z.infer<typeof schemas.identitySchema>;
export type Rights = z.infer<typeof schemas.rightsSchema>;
export type Scope = Rights['openRollouts'];
export type Access = z.infer<typeof schemas.accessSchema>;
export type Page<Item> = Omit<z.infer<typeof schemas.rolloutPageSchema>, 'items'> & { items: Item[] };

export type Rollout = z.infer<typeof schemas.rolloutSchema>;
export type RolloutDetail = z.infer<typeof schemas.rolloutDetailSchema>;
export type RolloutHistory = z.infer<typeof schemas.rolloutHistorySchema>;
export type Wave = Rollout['waves'][number];
export type Summary = Rollout['summary'];
export type Offer = z.infer<typeof schemas.offerSchema>;
export type Revision = z.infer<typeof schemas.revisionSchema>;
export type OrderResult = z.infer<typeof schemas.orderResultSchema>;

export type RevisionDiff = z.infer<typeof schemas.revisionDiffSchema>;
export type RollbackEffect = z.infer<typeof schemas.rollbackEffectSchema>;
export type Leftovers = z.infer<typeof schemas.leftoversSchema>;
export type AuditPage = z.infer<typeof schemas.auditPageSchema>;
export type Rule = z.infer<typeof schemas.ruleSchema>;
export type RuleOf<Kind extends keyof typeof schemas.RULE_SPECS> = Omit<Rule, 'spec'> & {
  spec: z.infer<(typeof schemas.RULE_SPECS)[Kind]>;
};

export type RolloutCluster = z.infer<typeof schemas.rolloutClusterSchema>;
export type Grid = z.infer<typeof schemas.gridSchema>;
export type GridWave = Grid['waves'][number];
export type CellRun = z.infer<typeof schemas.cellRunSchema>;

export type Change = z.infer<typeof schemas.changeSchema>;
export type DiffGroup = z.infer<typeof schemas.diffGroupSchema>;
export type GroupedDiff = z.infer<typeof schemas.groupedDiffSchema>;

export type Cluster = z.infer<typeof schemas.clusterSchema>;
export type ClusterDetail = z.infer<typeof schemas.clusterDetailSchema>;
export type ClusterPolicy = z.infer<typeof schemas.clusterPolicySchema>;
export type PolicyRoute = z.infer<typeof schemas.routeSchema>;
export type TemplateReport = z.infer<typeof schemas.templateReportSchema>;

export type Fleet = z.infer<typeof schemas.fleetSchema>;
export type FleetCluster = z.infer<typeof schemas.fleetClusterSchema>;
export type FleetPolicy = z.infer<typeof schemas.fleetPolicySchema>;
export type FleetCounts = z.infer<typeof schemas.fleetCountsSchema>;

export type PolicyView = z.infer<typeof schemas.policyViewSchema>;
export type PolicySetView = z.infer<typeof schemas.policySetViewSchema>;
export type TriggerResult = z.infer<typeof schemas.triggerResultSchema>;

export type OrderBody = z.infer<typeof schemas.orderBodySchema>;
export type ApproveBody = z.infer<typeof schemas.approveBodySchema>;
export type RollbackBody = z.infer<typeof schemas.rollbackBodySchema>;
export type SkipBody = z.infer<typeof schemas.skipBodySchema>;
export type ExpediteBody = z.infer<typeof schemas.expediteBodySchema>;
export type ConfirmRemovalBody = z.infer<typeof schemas.confirmRemovalBodySchema>;
export type PageQuery = z.infer<typeof schemas.pageQuerySchema>;
export type RolloutQuery = z.infer<typeof schemas.rolloutQuerySchema>;
export type RolloutClusterQuery = z.infer<typeof schemas.rolloutClusterQuerySchema>;
export type DiffQuery = z.infer<typeof schemas.diffQuerySchema>;

/** Server-sent events, by name, with their JSON data. A new connection always starts with a whole copy. */
export interface StreamEvents {
  ping: { now: string };
  /** The last event. After 401, 403 or 404, connecting again is no use. */
  end: Problem;
}

export interface RolloutListEvents extends StreamEvents {
  /** First: every rollout that the caller may see. */
  rollouts: { items: Rollout[]; now: string };
  /** Rollouts to add or replace, and those that are gone or may no longer be seen. */
  changes: { changed: Rollout[]; removed: { namespace: string; name: string }[] };
}

export interface RolloutEvents extends StreamEvents {
  /** First. */
  rollout: RolloutDetail;
  /** Top-level fields of the rollout to replace, and to delete. */
  update: { set: Partial<RolloutDetail>; unset: (keyof RolloutDetail)[] };
  /** Second, and again whenever clusters join, leave or move between waves. */
  grid: Grid;
  /** Letters of the grid to replace. */
  cells: { runs: CellRun[] };
}

/** One of a stream's events. */
export type EventOf<Events> = { [Name in keyof Events]: { event: Name; data: Events[Name] } }[keyof Events];
