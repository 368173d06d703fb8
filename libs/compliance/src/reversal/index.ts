export { contentOf, fingerprintOf, holdsData, portable, withContent } from './content.js';
export { undoOutcome, withoutAdditions, type Case, type Remnant, type UndoOutcome } from './outcome.js';
export { createStep, deleteStep, isRepair, updateStep, withStep, type Step } from './steps.js';
export { differences } from './values.js';
export { demandsOf, isMet, withDemands } from './wishes.js';
