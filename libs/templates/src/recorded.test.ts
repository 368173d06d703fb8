import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { outcomeOf } from '../test/outcome.js';

describe.each(['go', 'helm'])('gives what real %s gave', (name) => {
  const lines = readFileSync(new URL(`../test/fixtures/${name}.jsonl`, import.meta.url), 'utf8')
    .trimEnd()
    .split('\n');
  test.each(lines.map((line) => JSON.parse(line)))('$template', ({ template, ...expected }) => {
    expect(outcomeOf(template)).toEqual(expected);
  });
});
