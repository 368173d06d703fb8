import type { RelatedObject } from '#api';

export type { RelatedObject };

export type Verdict = 'Compliant' | 'NonCompliant';

export interface ObjectRef {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
}

export interface EntryCondition {
  type: 'violation' | 'notification';
  status: 'True';
  reason: string;
  message: string;
  lastTransitionTime: string;
}

export interface CompliancyDetail {
  Compliant: Verdict;
  Validity: Record<string, never>;
  conditions: EntryCondition[];
}

export interface HistoryEntry {
  lastTimestamp: string;
  message: string;
}

export interface EvaluatedStatus {
  compliant: Verdict;
  compliancyDetails: CompliancyDetail[];
  relatedObjects: RelatedObject[];
  /** Newest first. */
  history: HistoryEntry[];
  lastEvaluated: string;
  lastEvaluatedGeneration?: number;
}
