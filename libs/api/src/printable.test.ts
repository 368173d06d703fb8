import { expect, it } from 'vitest';
import { setCondition } from './conditions.js';
import { printable } from './printable.js';

it.each([
  ['naïve 日本 🙂\n\tnext', Infinity, 'naïve 日本 🙂\n\tnext'],
  ['\x1b[2J\x07\r\x9b', Infinity, String.raw`\u001b[2J\u0007\u000d\u009b`],
  ['a\u202eb\u2028\ud83d', Infinity, String.raw`a\u202eb\u2028\ud83d`],
  ['12345678', 8, '12345678'],
  ['123456789', 8, '12345...'],
  ['1234🙂789', 8, '1234...'],
  ['\x1b\x1b', 9, String.raw`\u001b...`],
])('%j within %d characters is %j, once and for all', (text, maxLength, expected) => {
  expect(printable(text, maxLength)).toBe(expected);
  expect(printable(expected, maxLength)).toBe(expected);
});

it("a condition's message is printable, and short enough to be stored", () => {
  const update = { type: 'Valid', status: 'False', reason: 'Invalid', message: '\x1b'.repeat(40_000) };
  const [{ message }] = setCondition([], update, 0);
  expect(message).toHaveLength(32_768);
  expect(message).not.toContain('\x1b');
});
