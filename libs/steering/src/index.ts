export type * from './rest.js';

export * from './changes.js';
export * from './cluster-views.js';
export * from './diffs.js';
export * from './errors.js';
export * from './grid.js';
export * from './groups.js';
export { isPending } from '#planner/orders';
export * from './orders.js';
export * from './paging.js';
export * from './policy-views.js';
export * from './previews.js';
export * from './reports.js';
export * from './rollout-view.js';
export * from './store-order.js';
export * from './tally.js';
export * from './updates.js';
export * from './vocabulary.js';
