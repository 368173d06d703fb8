import { expect, it } from 'vitest';
import { Klusterlet } from './klusterlet.js';

const PERIOD_MS = 60_000;
const writtenBy = (manager: string, fieldsV1: object) => ({
  metadata: { managedFields: [{ manager, fieldsV1 }] },
});
const RENEWAL = { 'f:spec': { 'f:renewTime': {} } };

it('presumes one for five periods after each renewal that was not the agent’s', () => {
  let nowMs = 0;
  const klusterlet = new Klusterlet({ monotonic: () => nowMs });
  klusterlet.noteLease(writtenBy('tranche', RENEWAL));
  klusterlet.noteLease(writtenBy('kubectl-label', { 'f:metadata': {} }));
  expect(klusterlet.presumedAliveForMs(PERIOD_MS)).toBeUndefined();
  klusterlet.noteLease(writtenBy('registration', RENEWAL));
  nowMs = 4 * PERIOD_MS;
  klusterlet.noteLease(writtenBy('tranche', RENEWAL));
  expect(klusterlet.presumedAliveForMs(PERIOD_MS)).toBe(PERIOD_MS);
  nowMs = 5 * PERIOD_MS;
  expect(klusterlet.presumedAliveForMs(PERIOD_MS)).toBeUndefined();
});

it.each([
  ['registration', 'f:capacity', 5 * PERIOD_MS],
  ['registration', 'f:conditions', undefined],
  ['tranche', 'f:capacity', undefined],
])('at the start, takes what %s wrote in %s for a trace, and only once', async (manager, field, expected) => {
  let nowMs = 0;
  const klusterlet = new Klusterlet({ monotonic: () => nowMs });
  const read = async () => writtenBy(manager, { 'f:status': { [field]: {} } });
  await klusterlet.lookForTraces(read);
  expect(klusterlet.presumedAliveForMs(PERIOD_MS)).toBe(expected);
  nowMs = 5 * PERIOD_MS;
  await klusterlet.lookForTraces(read);
  expect(klusterlet.presumedAliveForMs(PERIOD_MS)).toBeUndefined();
});
