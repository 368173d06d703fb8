// What an order is, and what may come of it.
import type { RolloutOrders, RolloutRecord } from '#api';
import type { OrderResult } from './rest.js';

export type Order = { rolloutUID?: string; reason?: string } & (
  | { order: 'pause' | 'resume' | 'retry' }
  | { order: 'rollback'; to?: string }
  | { order: 'approve'; group: string }
  | { order: 'skip'; clusters: string[]; reason: string }
  | { order: 'expedite'; reason: string }
  | { order: 'confirm-removal'; token: string }
);

export interface Signature {
  by: string;
  at: string;
}

/** Fields of a PolicyRollout's spec to replace whole. Null takes one away. */
export type OrdersPatch = { [Field in keyof RolloutOrders]?: RolloutOrders[Field] | null };

export type Decision =
  | { outcome: 'Stored'; message: string; patch: OrdersPatch }
  | { outcome: Exclude<OrderResult['outcome'], 'Stored'>; message: string };

export interface OrderContext {
  orders: RolloutOrders;
  record: RolloutRecord;
  signature: Signature & { reason?: string };
}

/** A sentence to add where an order reaches only some of a policy's clusters. */
export function leftToSets(record: RolloutRecord | undefined): string {
  return record?.governedBy
    ? ` This does not reach the clusters of ${record.governedBy.join(' and ')}, which takes its own orders.`
    : '';
}
