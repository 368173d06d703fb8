import { expect, it } from 'vitest';
import { readableByOcm, stringifyJson } from './index.js';

it.each([
  ['2026-03-01T10:00:00Z', '2026-03-01T10:00:00.000000Z'],
  ['2026-03-01T10:00:00.25Z', '2026-03-01T10:00:00.250000Z'],
  ['2026-03-01T10:00:00.123456Z', '2026-03-01T10:00:00.123456Z'],
  ['2026-03-01T10:00:00.123456789+01:00', '2026-03-01T10:00:00.123456+01:00'],
])('gives the history time %s six decimals, and leaves other times alone', (given, lastTimestamp) => {
  const others = {
    lastEvaluated: given,
    compliancyDetails: [{ conditions: [{ lastTransitionTime: given }] }],
  };
  expect(readableByOcm({ ...others, history: [{ lastTimestamp: given, message: 'm' }] })).toEqual({
    ...others,
    history: [{ lastTimestamp, message: 'm' }],
  });
});

it("keeps a certificate's durations within 64 bits, as they are printed", () => {
  const listing = (certificates) => ({
    compliancyDetails: { apps: { nonCompliantCertificatesList: certificates } },
  });
  const brief = { expiry: -3.6e12, duration: 8.64e13 };
  const status = readableByOcm(listing({ brief, eternal: { expiry: -2.5e20, duration: 2.5e20 } }));
  const { eternal, ...rest } = status.compliancyDetails.apps.nonCompliantCertificatesList;
  expect(rest).toEqual({ brief });
  expect(BigInt(stringifyJson(eternal.duration))).toBeLessThan(2n ** 63n);
  expect(eternal.duration).toBeGreaterThan(9.2e18);
  expect(eternal.expiry).toBe(-eternal.duration);
});
