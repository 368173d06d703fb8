export { Meter } from './cost.js';
export { Dialect, ExpressionError, type Program } from './dialect.js';
export { method } from './function.js';
