export type * from './rest.js';
export * from './vocabulary.js';
