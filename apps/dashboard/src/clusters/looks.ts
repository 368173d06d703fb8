import type { Cluster } from '#steering/rest';
import type { Finding, VerdictName } from '#steering/vocabulary';
import { COMPLIANCE_LOOKS, HEALTH_LOOKS, type Look } from '../ui/looks.js';

export const STATE_LOOKS: Record<Cluster['state'], Look> = {
  Available: { label: 'Available', tone: 'good', icon: 'pulse' },
  Overdue: { label: 'Heartbeat overdue', tone: 'warn', icon: 'clock' },
  Unreachable: { label: 'Unreachable', tone: 'bad', icon: 'failed' },
  Unavailable: { label: 'Unavailable', tone: 'bad', icon: 'failed' },
  NotAccepted: { label: 'Not accepted', tone: 'idle', icon: 'lock' },
  NotJoined: { label: 'Not joined', tone: 'idle', icon: 'ring' },
  Deleting: { label: 'Being deleted', tone: 'idle', icon: 'trash' },
};

export const FINDING_LOOKS: Record<Finding, Look> = {
  Degraded: HEALTH_LOOKS.Degraded,
  Offline: { ...STATE_LOOKS.Unreachable, label: 'Offline' },
  NonCompliant: COMPLIANCE_LOOKS.NonCompliant,
  Overdue: STATE_LOOKS.Overdue,
  Leftovers: { label: 'Leftovers', tone: 'warn', icon: 'back' },
  Pending: COMPLIANCE_LOOKS.Pending,
  NoReport: COMPLIANCE_LOOKS.Unknown,
  NotJoined: STATE_LOOKS.NotJoined,
  NotAccepted: STATE_LOOKS.NotAccepted,
  Deleting: STATE_LOOKS.Deleting,
  Excepted: { label: 'Under an exception', tone: 'soak', icon: 'flag' },
  Compliant: COMPLIANCE_LOOKS.Compliant,
};

export const VERDICT_LOOKS: Record<Exclude<VerdictName, 'NotPlaced'>, Look> = {
  Degraded: FINDING_LOOKS.Degraded,
  NonCompliant: FINDING_LOOKS.NonCompliant,
  Waiting: { label: 'NonCompliant, waits for its turn', tone: 'busy', icon: 'ring' },
  Excepted: { ...FINDING_LOOKS.Excepted, label: 'NonCompliant, under an exception' },
  Pending: FINDING_LOOKS.Pending,
  NoReport: FINDING_LOOKS.NoReport,
  Compliant: FINDING_LOOKS.Compliant,
};
