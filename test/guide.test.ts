import { expect, it } from 'vitest';
import { compare, stepsOf } from './support/guide.js';

const OUTPUT = 'web: Failed (Halted)\nrevision 0123abcd, started 4m2s ago\n  prod   Waiting   0/1\n';

it("accepts a guide's lines among others, and learns the real names", () => {
  const shown = ['revision af2f49fa, started 8s ago', 'prod … 0/1'];
  expect(compare(shown, OUTPUT)).toEqual([['af2f49fa', '0123abcd']]);
});

it.each([
  ['another word', ['web: Failed (Paused)']],
  ['another number', ['prod Waiting 1/1']],
  ['a part of a line', ['web: Failed']],
  ['another order', ['prod Waiting 0/1', 'web: Failed (Halted)']],
])('refuses %s', (_, shown) => {
  expect(() => compare(shown, OUTPUT)).toThrow(/the line/);
});

it('refuses a guide with a block that it would not run', () => {
  expect(() => stepsOf('```sh\ntranche list\n```')).toThrow(/would not be run/);
});
