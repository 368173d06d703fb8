export { operatorDemandsOf } from './demands.js';
export { evaluateOperator, inspectOperator } from './evaluate.js';
export type { OperatorEvaluation, OperatorOptions, OperatorPeer } from './evaluate.js';
export { faultBeforeRendering } from './request.js';
