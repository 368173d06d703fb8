import type { PolicyRollout } from '#api';
import { SteeringError } from './errors.js';
import { decideOrder, type Order, type OrdersPatch, type Signature } from './orders.js';
import type { OrderResult } from './rest.js';

export interface OrderPatch {
  metadata: { resourceVersion?: string };
  spec: OrdersPatch;
}

/** One PolicyRollout on the API server. */
export interface OrderStore {
  /** Reads it live. A cache could pass an order for a rollout that has been replaced. */
  read(): Promise<PolicyRollout>;
  /** Sends a merge patch. False if its resourceVersion no longer holds. */
  write(patch: OrderPatch): Promise<boolean>;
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
    const decision = decideOrder(rollout, order, signature);
    const metadata = { resourceVersion: rollout.metadata.resourceVersion };
    if (decision.outcome !== 'Stored' || (await store.write({ metadata, spec: decision.patch }))) {
      const { outcome, message } = decision;
      return { order: order.order, rolloutUID: rolloutUID ?? '', outcome, message };
    }
    // If a new rollout caused the conflict, an order meant for the old one must not slip over to it.
    if (order.order !== 'pause' && order.order !== 'resume') order = { ...order, rolloutUID };
  }
  throw new SteeringError('busy', 'The rollout kept changing, and the order was not stored. Give it again.');
}
