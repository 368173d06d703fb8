export { broodOf, judgeBrood, withPods, type Brood, type PodNews } from './brood.js';
export { degraded, progressing, worstOf, type Finding } from './finding.js';
export { hasHealth, judge, needsDefinition } from './judge.js';
export { restartsIn, type Restarts } from './pod.js';
export { healthProblem, ruleFor } from './settings.js';
