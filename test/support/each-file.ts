import { afterAll } from 'vitest';
import { killUnfinishedRuns } from './cli.js';

afterAll(killUnfinishedRuns);
