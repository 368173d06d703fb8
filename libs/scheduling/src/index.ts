export * from './allowances.js';
export * from './backoff.js';
export * from './clock.js';
export * from './keyed-queue.js';
export * from './turns.js';
export * from './virtual-clock.js';
