export { contentOf, fingerprintOf, holdsData, portable, withContent } from './content.js';
export { withLasting } from './operators.js';
export { undoOutcome, withoutAdditions, type Case } from './outcome.js';
export type { Remnant, UndoOutcome } from './remnant.js';
export { createStep, deleteStep, isRepair, updateStep, withStep, type Step } from './steps.js';
export { differences } from './values.js';
export { demandsOf, isMet, withDemands } from './wishes.js';
