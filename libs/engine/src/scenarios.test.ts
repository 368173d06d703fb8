import { readdirSync, readFileSync } from 'node:fs';
import { describe, it } from 'vitest';
import { play } from '../test/scenario.js';

const folder = new URL('../test/scenarios/', import.meta.url);

describe.each(readdirSync(folder))('%s', (file) => {
  const scenarios = [];
  readFileSync(new URL(file, folder), 'utf8')
    .split('\n')
    .forEach((text, index) => {
      if (text.startsWith('## ')) scenarios.push({ title: text.slice(3), lines: [] });
      else if (text && !text.startsWith('#'))
        scenarios.at(-1).lines.push({ text, where: `${file}:${index + 1}` });
    });
  for (const { title, lines } of scenarios) it(title, () => play(lines));
});
