import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FUNCTIONS } from './tables.js';

test("the manual names every one of Sprig's and OCM's functions, supported or not", () => {
  const manual = readFileSync(new URL('../../../../docs/templates.md', import.meta.url), 'utf8');
  const words = new Set(manual.match(/\w+/g));
  const goBuiltIn = /^(and|or|not|eq|ne|lt|le|gt|ge|len|index|call|print|println|printf|html|js|urlquery)$/;
  const names = [...FUNCTIONS.hub.keys()].filter(
    (name) => !goBuiltIn.test(name) && !/^must|JSON$/.test(name),
  );
  expect(names.filter((name) => !words.has(name))).toEqual([]);
});
