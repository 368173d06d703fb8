import { expect, it } from 'vitest';
import { InputChecker, inputOf } from './input-checker.js';

const target = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'team', name: 'values' };
const at = (version) => [{ uid: 'u', resourceVersion: String(version) }];

/** Each check is `[seconds, the version rendered, the version on the server]`. */
it.each([
  ['a quiet object', [[0, 1, 1]], [true]],
  [
    'an edit that came with the root',
    [
      [0, 1, 2],
      [1, 2, 2],
    ],
    [false, true],
  ],
  [
    'a silent watch',
    [
      [0, 1, 2],
      [1, 1, 3],
      [2, 1, 4],
    ],
    [false, false, false],
  ],
  [
    'an object that is always ahead',
    [
      [0, 1, 3],
      [1, 2, 4],
      [2, 3, 5],
      [3, 5, 7],
    ],
    [false, false, true, true],
  ],
  [
    'an edit long after the last',
    [
      [0, 1, 2],
      [60, 2, 3],
    ],
    [false, false],
  ],
])('judges %s', async (_, checks, verdicts) => {
  let live;
  const checker = new InputChecker(async () => at(live));
  const given = [];
  for (const [seconds, rendered, onServer] of checks) {
    live = onServer;
    given.push(await checker.areCurrent([inputOf(target, at(rendered))], seconds * 1000));
  }
  expect(given).toEqual(verdicts);
});
