// The witness is a ConfigurationPolicy that the hub adds for OCM's agent, to learn what no token can tell. It looks
// its subjects up, and spells its findings in the name of a Namespace that it then finds missing.
//
// So it is always Compliant. It has to be: OCM deletes, and so prunes, the templates of a policy whose dependency
// stops being Compliant. No Namespace can have a dot in its name, so enforcing it would do nothing either.
import { isRecord, KINDS, type PolicyTemplate } from '#api';

/** On a template that the witness looks at: the token's mark, written in one request with the spec. */
export const MARK_ANNOTATION = 'tranche.dev/mark';
export const WITNESS_LABEL = 'tranche.dev/witness';
const SUBJECTS_ANNOTATION = 'tranche.dev/subjects';
const ANSWER = /^Compliant; .*\[tranche\.(\w+)\.(\w+)\.([ynf]*)\] missing as expected/;

/** What the witness is asked about. */
export type Role =
  /** The template's controller has judged this very spec. A failure is its NonCompliant. */
  | 'Judged'
  /** The cluster has this spec of the template. Nothing shows which spec its verdict is about. */
  | 'Delivered'
  /** The cluster lacks the template, as it does while that is Pending. */
  | 'Absent'
  /** The policy's other ConfigurationPolicies are gone, which they are only after pruning. */
  | 'Emptied'
  /** The workload is Healthy. A failure is Degraded. */
  | 'Healthy';

export interface Subject {
  role: Role;
  /** A template's name, or a workload as users read it. */
  name: string;
}

/** Yes, not yet, or failed. */
export type Finding = 'y' | 'n' | 'f';

export interface Question extends Subject {
  /** A Go template that gives one `Finding`. */
  test: string;
}

type Definition = PolicyTemplate['objectDefinition'];

export function witnessTemplate(
  name: string,
  { mark, ask }: { mark: string; ask: string },
  questions: readonly Question[],
): PolicyTemplate {
  const subjects = JSON.stringify(questions.map(({ role, name }) => [role, name]));
  const raw = [
    '- complianceType: mustnothave',
    '  objectDefinition:',
    '    apiVersion: v1',
    '    kind: Namespace',
    '    metadata:',
    `      name: tranche.${mark}.${ask}.${questions.map(({ test }) => test).join('')}`,
  ];
  return {
    objectDefinition: {
      apiVersion: KINDS.ConfigurationPolicy.apiVersion,
      kind: KINDS.ConfigurationPolicy.kind,
      metadata: {
        name,
        labels: { [WITNESS_LABEL]: 'true' },
        annotations: { [SUBJECTS_ANNOTATION]: subjects },
      },
      spec: { remediationAction: 'informonly', severity: 'low', 'object-templates-raw': raw.join('\n') },
    },
  };
}

export function isWitness({ metadata }: Definition): boolean {
  return isRecord(metadata) && isRecord(metadata.labels) && WITNESS_LABEL in metadata.labels;
}

/** Call it only for a replica that is as the hub wrote it. */
export function subjectsOf({ metadata }: Definition): Subject[] {
  const { annotations } = metadata as { annotations: Record<string, string> };
  const pairs = JSON.parse(annotations[SUBJECTS_ANNOTATION] ?? '[]') as [Role, string][];
  return pairs.map(([role, name]) => ({ role, name }));
}

/** What the witness's message says. It has one finding for each subject. */
export function readAnswer(message: string): { mark: string; ask: string; findings: Finding[] } | undefined {
  const [, mark, ask = '', findings = ''] = ANSWER.exec(message) ?? [];
  return mark === undefined ? undefined : { mark, ask, findings: [...findings] as Finding[] };
}
