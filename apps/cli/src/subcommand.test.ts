import { afterEach, expect, it, vi } from 'vitest';
import { Subcommand } from './subcommand.js';

afterEach(() => vi.unstubAllEnvs());

it.each([
  ['a value from the environment', { TRANCHE_REDIS_URL: 'redis://a' }, [], { redisUrl: 'redis://a' }],
  ['the flag before its twin', { TRANCHE_REDIS_URL: 'redis://a' }, ['--redis-url', 'b'], { redisUrl: 'b' }],
  ['an empty twin as absent', { TRANCHE_REDIS_URL: '' }, [], {}],
  ['a switch that is on', { TRANCHE_KEEP: 'true' }, [], { keep: true }],
  ['a switch that is off', { TRANCHE_KEEP: 'false' }, [], {}],
])('takes %s', (_, environment, args, expected) => {
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  const command = new Subcommand('test').option('--redis-url <url>').option('--keep');
  expect(command.parse(args, { from: 'user' }).opts()).toEqual(expected);
});
