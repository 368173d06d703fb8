import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { formatted } from './output.js';

it.each(['json', 'yaml'])(
  'prints %s that cannot drive a terminal, and reads back the same',
  async (format) => {
    const data = { yes: 'yes', messages: ['\u001b[2J', '\u009b2J\u007f', 'one\ntwo \u202e'], '\u202ekey': 1 };
    const text = await formatted(format, data, () => '');
    expect(text).toMatch(/^[\n -~]+$/);
    expect(parse(text, { version: '1.1' })).toEqual(data);
  },
);
