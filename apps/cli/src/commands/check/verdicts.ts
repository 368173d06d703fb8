import {
  isKind,
  KINDS,
  type CertificatePolicy,
  type Compliance,
  type ConfigurationPolicy,
  type OperatorPolicy,
} from '#api';
import { evaluateCertificates, inspect, inspectOperator, type ClusterReader } from '#compliance';
import { CliError } from '../../errors.js';
import type { Prerequisite, Subject } from './subjects.js';

export interface TemplateVerdict {
  name: string;
  /** `namespace/name` of its Policy, if it has one. */
  policy?: string;
  compliant: Compliance;
  message: string;
  diffs: string[];
}

type Result = Pick<TemplateVerdict, 'compliant' | 'message' | 'diffs'>;

export function worstOf(results: readonly { compliant: Compliance }[]): Compliance {
  const states = results.map(({ compliant }) => compliant);
  return (['NonCompliant', 'Pending'] as const).find((state) => states.includes(state)) ?? 'Compliant';
}

/** A verdict for each subject, in their order. What a subject depends on is judged before it. */
export async function judgeAll(subjects: Subject[], cluster: ClusterReader): Promise<TemplateVerdict[]> {
  const results = new Map<Subject, Result>();

  async function judge(subject: Subject): Promise<Result> {
    const known = results.get(subject);
    if (known) return known;
    // What a subject in a cycle sees of itself.
    results.set(subject, { compliant: 'Pending', message: '', diffs: [] });
    const unmet: Prerequisite[] = [];
    for (const prerequisite of subject.prerequisites) {
      const states: Result[] = [];
      for (const other of prerequisite.subjects) states.push(await judge(other));
      if (worstOf(states) !== prerequisite.compliance) unmet.push(prerequisite);
    }
    const result = unmet.length > 0 ? pending(subject, unmet) : await evaluate(subject, cluster);
    results.set(subject, result);
    return result;
  }

  const verdicts: TemplateVerdict[] = [];
  for (const subject of subjects) {
    verdicts.push({
      name: subject.template.metadata.name,
      policy: subject.policy,
      ...(await judge(subject)),
    });
  }
  return verdicts;
}

function pending({ ignorePending }: Subject, unmet: Prerequisite[]): Result {
  const names = unmet.map(({ title }) => title).sort();
  const text = `Dependencies were not satisfied: ${names.length} ${names.length === 1 ? 'is' : 'are'} still pending (${names.join(', ')})`;
  return ignorePending
    ? { compliant: 'Compliant', message: `Compliant; ${text} but ignorePending is true`, diffs: [] }
    : { compliant: 'Pending', message: `Pending; ${text}`, diffs: [] };
}

async function evaluate(
  { template, fault, decryptionKey }: Subject,
  cluster: ClusterReader,
): Promise<Result> {
  if (fault)
    return { compliant: 'NonCompliant', message: `NonCompliant; template-error; ${fault}`, diffs: [] };
  const options = {
    now: () => new Date(),
    decryptionKeys: () => Promise.resolve(decryptionKey ? [decryptionKey] : []),
  };
  if (isKind(template, KINDS.OperatorPolicy)) {
    const { compliant, messages } = await inspectOperator(template as OperatorPolicy, cluster, options).catch(
      (error: Error) => {
        throw unanswered(template, error);
      },
    );
    return { compliant, message: messages.at(-1) ?? '', diffs: [] };
  }
  const result = isKind(template, KINDS.CertificatePolicy)
    ? await evaluateCertificates(template as CertificatePolicy, cluster, options)
    : await inspect(template as ConfigurationPolicy, cluster, options);
  if (result.outcome === 'interrupted') throw unanswered(template, result.error);
  const diffs =
    'loggedDiffs' in result
      ? [
          ...result.status.relatedObjects.flatMap(({ properties }) => properties?.diff ?? []),
          ...result.loggedDiffs,
        ]
      : [];
  return { compliant: result.compliant, message: result.messages.at(-1) ?? '', diffs };
}

function unanswered({ metadata }: Subject['template'], error: Error): CliError {
  return new CliError(`could not evaluate ${metadata.name}: ${error.message}`);
}
