import type { ConfigurationPolicy } from '#api';
import type { Finding } from '../findings.js';
import type { CompliancyDetail, EvaluatedStatus, RelatedObject } from '../status.js';
import { customise } from './custom-message.js';
import { summarise, truncate, type Summary } from './messages.js';

const MAX_HISTORY = 10;

export interface ReportInput {
  policy: ConfigurationPolicy;
  /** The findings of each entry. */
  entries: readonly Finding[][];
  relatedObjects: RelatedObject[];
  wrote: boolean;
  now: Date;
}

/** The new status, and the messages to log, oldest first. */
export function report(input: ReportInput): { status: EvaluatedStatus; messages: string[] } {
  const { policy, entries, wrote } = input;
  const { status, message } = describe(input);
  const earlier = (policy.status?.history ?? []).map(({ lastTimestamp, message = '' }) => ({
    lastTimestamp: lastTimestamp ?? status.lastEvaluated,
    message,
  }));

  const messages = [message];
  // A write that is refused every time would otherwise log its pair of messages for ever.
  if (entries.flat().some(({ before }) => before) && (wrote || earlier[0]?.message !== message)) {
    const asFound = entries.map((findings) =>
      findings.map((finding) => ({ ...finding, outcome: finding.before ?? finding.outcome })),
    );
    const first = describe({ ...input, entries: asFound }).message;
    if (first !== message) messages.unshift(first);
  }

  const news = messages[0] === earlier[0]?.message ? messages.slice(1) : messages;
  const logged = news.map((text) => ({ lastTimestamp: status.lastEvaluated, message: text })).reverse();
  return { status: { ...status, history: [...logged, ...earlier].slice(0, MAX_HISTORY) }, messages };
}

function describe({ policy, entries, relatedObjects, now }: ReportInput): {
  status: EvaluatedStatus;
  message: string;
} {
  const time = now.toISOString().replace(/\.\d+Z$/, 'Z');
  const summaries = entries.map(summarise);
  const status: EvaluatedStatus = {
    compliant: summaries.every(({ compliant }) => compliant) ? 'Compliant' : 'NonCompliant',
    compliancyDetails: summaries.map((summary, index) => {
      const earlier = policy.status?.compliancyDetails?.[index]?.conditions?.[0];
      return detailOf(summary, (earlier?.message === summary.message && earlier.lastTransitionTime) || time);
    }),
    relatedObjects,
    history: [],
    lastEvaluated: time,
    lastEvaluatedGeneration: policy.metadata.generation,
  };
  const parts = summaries.map((summary) => `${typeOf(summary)} - ${summary.message}`);
  const message = customise([status.compliant, ...parts].join('; '), policy, status, entries.flat());
  return { status, message: truncate(message + neverAgain(policy, status)) };
}

function typeOf({ compliant }: Summary): 'notification' | 'violation' {
  return compliant ? 'notification' : 'violation';
}

function detailOf(summary: Summary, lastTransitionTime: string): CompliancyDetail {
  const { compliant, reason, message } = summary;
  return {
    Compliant: compliant ? 'Compliant' : 'NonCompliant',
    Validity: {},
    conditions: [{ type: typeOf(summary), status: 'True', reason, message, lastTransitionTime }],
  };
}

function neverAgain({ spec }: ConfigurationPolicy, { compliant }: EvaluatedStatus): string {
  const side = compliant === 'Compliant' ? 'compliant' : 'noncompliant';
  if (spec.evaluationInterval?.[side] !== 'never') return '';
  return `. This policy will not be evaluated again due to spec.evaluationInterval.${side} being set to "never".`;
}
