import { KINDS, type Lease } from '#api';

/** In the hub's own namespace. No status is written while a hub cannot work, so this is where it says why. */
export const STANDSTILL_LEASE = 'tranche-standstill';
export const STANDSTILL_RENEWAL_MS = 10_000;
/** A hub that is killed cannot take its word back. */
const STANDSTILL_LIFE_MS = 45_000;
const REASON = 'tranche.dev/reason';

/** With no reason, it takes the last one back. */
export function standstillLease(namespace: string, reason: string | undefined, nowMs: number): Lease {
  const { apiVersion, kind } = KINDS.Lease;
  const metadata = { namespace, name: STANDSTILL_LEASE, annotations: { [REASON]: reason ?? '' } };
  const renewTime = new Date(nowMs).toISOString().replace('Z', '000Z');
  return { apiVersion, kind, metadata, spec: { renewTime } };
}

/** Why a hub does no work, if one has lately said so. */
export function readStandstill(leases: readonly Lease[], nowMs: number): string | undefined {
  return leases
    .filter(({ spec }) => nowMs - Date.parse(spec?.renewTime ?? '') < STANDSTILL_LIFE_MS)
    .map(({ metadata }) => metadata.annotations?.[REASON])
    .find(Boolean);
}
