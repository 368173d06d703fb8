import type { Compliance, RelatedObject } from '#api';

/** Where one template stands. */
export interface TemplateResult {
  /** Absent while nothing is known. */
  compliant?: Compliance;
  /** Oldest first. The last is current. */
  messages: string[];
  related?: RelatedObject[];
  /** By `objectKey`: the fields at which an object differs. */
  differences?: ReadonlyMap<string, string[]>;
  /** The objects whose health counts, where those are not all of `related`. */
  workloads?: RelatedObject[];
  /** What another controller has yet to do. Whatever the verdict, the change is not complete until then. */
  underway?: string;
  /** It cannot be applied. */
  failed?: boolean;
  /** It was not evaluated, so `compliant` is not a verdict on the cluster. */
  held?: boolean;
  /** It may well change by itself, so it is reported only once it has lasted this long. */
  provisionalMs?: number;
}

/** The template cannot be applied, and trying again will not help until something changes. */
export class TemplateFault extends Error {}

const IGNORED = ' but ignorePending is true';

export function templateError(text: string): TemplateResult {
  const messages = [`NonCompliant; template-error; ${text}`];
  return { compliant: 'NonCompliant', messages, failed: true, held: true };
}

export function pending(text: string, ignorePending = false): TemplateResult {
  return ignorePending
    ? { compliant: 'Compliant', messages: [`Compliant; ${text}${IGNORED}`], held: true }
    : { compliant: 'Pending', messages: [`Pending; ${text}`], held: true };
}

export function isIgnoredPending(message: string | undefined): boolean {
  return message?.endsWith(IGNORED) ?? false;
}

/** The cluster did not answer. That says nothing about compliance, and a brief failure is not reported. */
export function unanswered(error: Error): TemplateResult {
  const messages = [`Unknown; the template could not be evaluated: ${error.message}`];
  return { messages, held: true, provisionalMs: 15_000 };
}
