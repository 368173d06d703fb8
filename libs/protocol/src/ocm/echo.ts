import type { Compliance, Health, PolicyTemplate, TemplateDetails } from '#api';
import { hasToken, readMessage, type Token } from './token.js';
import { isWitness, readAnswer, subjectsOf, type Finding, type Role, type Subject } from './witness.js';

/** What the newest messages of OCM's agent show of one stamp. Its own `compliant` may be about any spec. */
export interface Echo {
  /** Set once every template has answered for this stamp. Only then is the report fresh. */
  compliant?: Compliance;
  health?: { state: Health; message?: string };
  /** Every answer bears the hub's latest request too. */
  confirmed?: true;
  /** All else is well, and the witness must now be asked again. */
  needsAsking?: true;
  /** The report is not fresh, but some message shows that the cluster has this stamp. */
  received?: true;
  /** Some message is known to be about an earlier stamp. */
  stale?: true;
  /** Why the report is not fresh. */
  silence?: { message: string; template?: string };
}

export const NO_TOKENS =
  "OCM's config-policy-controller there has no customMessage, so nothing shows which revision it reports on. " +
  'Upgrade it to v0.15 or later, then retry';
const NO_ANSWER = "OCM's agent has not answered for this revision";
/** Some frameworks drop the field that an older controller lacks, and say nothing. */
const NO_TOKEN_YET = `${NO_ANSWER}, and cannot with a config-policy-controller before v0.15`;
const IGNORED_PENDING = /^Compliant; .* but ignorePending is true$/s;
/** These come from the framework or from a failed custom message, so they bear no token, and may be old. */
const OWN_WORDS = /^Pending; |; template-error; |\(failure processing the custom message/;

/** One template's part: its verdict on this stamp, or why it has none. */
type Answer = { state: Compliance; confirmed: boolean } | { silence: string; stale?: true };
type Findings = (Subject & { finding: Finding })[];

export function readEcho(
  templates: readonly PolicyTemplate[],
  details: readonly TemplateDetails[],
  token: Token,
  enforces: boolean,
): Echo {
  const newest = (name: string): string =>
    details.find(({ templateMeta }) => templateMeta?.name === name)?.history?.[0]?.message ?? '';
  const witness = templates.find(({ objectDefinition }) => isWitness(objectDefinition));
  const heard = witness && hear(witness, newest(nameOf(witness)), token);
  const findings = heard?.findings ?? [];
  const answers = templates
    .filter((template) => template !== witness)
    .map((template) => ({
      template: nameOf(template),
      ...answerOf(template, newest(nameOf(template)), { token, findings, enforces }),
    }));
  const all = heard ? [...answers, { ...heard.answer, template: undefined }] : answers;
  const silent = all.filter((answer) => 'silence' in answer);
  const first = silent.find(({ silence }) => !silence.startsWith(NO_ANSWER)) ?? silent[0];
  if (first) {
    const stale = silent.some((answer) => answer.stale) || undefined;
    const received = silent.length < all.length || undefined;
    return { received, stale, silence: { message: first.silence, template: first.template } };
  }
  const given = all.filter((answer) => 'state' in answer);
  const compliant = given.every(({ state }) => state === 'Compliant') ? 'Compliant' : 'NonCompliant';
  const confirmed = given.every((answer) => answer.confirmed) || undefined;
  // The witness reads from caches, which can be behind the writes that the other templates have just reported.
  const isEarly = heard !== undefined && enforces && !heard.wasAsked;
  if (isEarly && compliant === 'Compliant')
    return {
      received: true,
      needsAsking: true,
      silence: { message: "OCM's agent is asked to confirm its report" },
    };
  return { compliant, confirmed, health: isEarly ? undefined : healthOf(findings) };
}

/** Whether the cluster has refused a template for its token. */
export function refusesTokens(details: readonly TemplateDetails[]): boolean {
  return details.some(({ history }) => history?.[0]?.message?.includes('unknown field "spec.customMessage"'));
}

export function nameOf({ objectDefinition: { metadata } }: PolicyTemplate): string {
  return String((metadata as { name?: string } | undefined)?.name);
}

function hear(
  { objectDefinition }: PolicyTemplate,
  message: string,
  token: Token,
): { answer: Answer; findings: Findings; wasAsked?: boolean } {
  const said = readAnswer(message);
  if (said?.mark !== token.mark) {
    // It informs and is Compliant whatever it finds, so any other message says why it cannot look.
    const isFault = message !== '' && !message.startsWith('Compliant; ');
    return { answer: { silence: isFault ? message : NO_ANSWER, stale: said && true }, findings: [] };
  }
  const findings = subjectsOf(objectDefinition).map((subject, index) => ({
    ...subject,
    finding: said.findings[index] ?? 'n',
  }));
  const answer: Answer = findings.some(({ role, finding }) => role === 'Emptied' && finding !== 'y')
    ? { silence: "OCM's agent is still removing the policy's templates" }
    : { state: 'Compliant', confirmed: said.ask === token.ask };
  return { answer, findings, wasAsked: said.ask !== '0' };
}

function answerOf(
  { objectDefinition, ignorePending }: PolicyTemplate,
  message: string,
  { token, findings, enforces }: { token: Token; findings: Findings; enforces: boolean },
): Answer {
  const name = nameOf({ objectDefinition });
  const found = (wanted: Role): Finding | undefined =>
    findings.find((subject) => subject.role === wanted && subject.name === name)?.finding;
  const state = message.startsWith('Compliant; ') ? 'Compliant' : 'NonCompliant';
  if (ignorePending && IGNORED_PENDING.test(message) && found('Absent') === 'y')
    return { state, confirmed: true };
  const echoed = readMessage(message).token;
  if (echoed?.mark === token.mark && hasToken(objectDefinition))
    return { state, confirmed: echoed.ask === token.ask };
  const judged = found('Judged');
  if (judged === 'y' || judged === 'f')
    return { state: judged === 'y' ? 'Compliant' : 'NonCompliant', confirmed: true };
  if (found('Delivered') && enforces) return { silence: cannotBeGated(String(objectDefinition.kind)) };
  if (found('Delivered') === 'y' && message) return { state, confirmed: true };
  if (OWN_WORDS.test(message) && !echoed) return { silence: message };
  if (echoed) return { silence: NO_ANSWER, stale: true };
  return { silence: message && hasToken(objectDefinition) ? NO_TOKEN_YET : NO_ANSWER };
}

function cannotBeGated(kind: string): string {
  return (
    `OCM's agent cannot show which revision its verdict on a ${kind} is about. ` +
    "Skip the cluster, or give it Tranche's agent"
  );
}

function healthOf(findings: Findings): Echo['health'] {
  const workloads = findings.filter(({ role }) => role === 'Healthy');
  const failed = workloads.find(({ finding }) => finding === 'f');
  if (failed) return { state: 'Degraded', message: `${failed.name} has failed` };
  const waiting = workloads.find(({ finding }) => finding === 'n');
  if (waiting) return { state: 'Progressing', message: `${waiting.name} is not ready` };
  return workloads.length > 0 ? { state: 'Healthy' } : undefined;
}
