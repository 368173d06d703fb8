import { expect, it } from 'vitest';
import { watchDecoder } from './watch-stream.js';

it('decodes the same events wherever the bytes are cut', () => {
  const events = ['é', '🙂'].map((name) => ({ type: 'ADDED', object: { metadata: { name } } }));
  const bytes = Buffer.from(events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  for (let size = 1; size <= bytes.length; size++) {
    const seen = [];
    const decode = watchDecoder((event) => seen.push(event));
    for (let start = 0; start < bytes.length; start += size) decode(bytes.subarray(start, start + size));
    expect(seen).toEqual(events);
  }
});

it('fails on a line that it cannot read, so that no event is skipped', () => {
  expect(() => watchDecoder(() => undefined)(Buffer.from('<html>\n'))).toThrow('not JSON');
});
