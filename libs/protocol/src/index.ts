export * from './assignment.js';
export * from './capabilities.js';
export * from './lease.js';
export * from './next.js';
export * from './objects.js';
export * from './receipt.js';
export * from './replica.js';
export * from './report.js';
