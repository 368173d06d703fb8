import { isRecord, type PolicyRollout, type RolloutOrders } from '#api';
import { SteeringError } from './errors.js';
import type { Order, OrdersPatch, Signature } from './order.js';
import { decideOrder } from './orders.js';
import type { OrderResult } from './rest.js';

export interface OrderPatch {
  metadata: { resourceVersion?: string };
  spec: Record<string, unknown>;
}

/** One PolicyRollout on the API server. */
export interface OrderStore {
  /** Reads it live. A cache could pass an order for a rollout that has been replaced. */
  read(): Promise<PolicyRollout>;
  /** Sends a merge patch. False if its resourceVersion no longer holds. */
  write(patch: OrderPatch): Promise<boolean>;
  /** The names of its clusters. Undefined if they cannot be read. */
  clusters(): Promise<ReadonlySet<string> | undefined>;
}

/** The hub writes the same object, often while a wave is in flight, so a few conflicts in a row are normal. */
const MAX_ATTEMPTS = 25;

/** Stores an order on the very version of the rollout that it was judged against. */
export async function storeOrder(
  store: OrderStore,
  given: Order,
  signature: Signature,
): Promise<OrderResult> {
  let order = given;
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const rollout = await store.read();
    const rolloutUID = rollout.status?.rolloutUID;
    const clusters = order.order === 'skip' ? await store.clusters() : undefined;
    const decision = decideOrder(rollout, order, signature, clusters);
    const metadata = { resourceVersion: rollout.metadata.resourceVersion };
    if (
      decision.outcome !== 'Stored' ||
      (await store.write({ metadata, spec: replacing(rollout.spec, decision.patch) }))
    ) {
      const { outcome, message } = decision;
      return { order: order.order, rolloutUID: rolloutUID ?? '', outcome, message };
    }
    // If a new rollout caused the conflict, an order meant for the old one must not slip over to it.
    if (order.order !== 'pause' && order.order !== 'resume') order = { ...order, rolloutUID };
  }
  throw new SteeringError('busy', 'The rollout kept changing, and the order was not stored. Give it again.');
}

/** A merge patch keeps what it does not name, so a new order would inherit the old one's reason or target. */
function replacing(before: RolloutOrders = {}, patch: OrdersPatch): OrderPatch['spec'] {
  return Object.fromEntries<unknown>(
    Object.entries(patch).map(([field, order]): [string, unknown] => {
      const old: unknown = before[field as keyof RolloutOrders];
      if (!isRecord(order) || !isRecord(old)) return [field, order];
      const given: Record<string, unknown> = order;
      const keys = Object.keys({ ...old, ...given });
      return [field, Object.fromEntries(keys.map((key) => [key, given[key] ?? null]))];
    }),
  );
}
