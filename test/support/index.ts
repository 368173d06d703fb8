export { healthyCluster, resolveTool, type Report, type Script } from '#sandbox';
export { isWaiting, stampOf } from '#api';
export * from './access.js';
export * from './builders.js';
export * from './cli.js';
export * from './fleet.js';
export * from './polling.js';
export * from './world.js';
