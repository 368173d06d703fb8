export { healthProblem } from './settings.js';
