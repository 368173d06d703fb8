import { digest, effectiveRemediation, isKind, isRecord, judgesHealth, KINDS } from '#api';
import type { PolicySpec, PolicyTemplate } from '#api';
import { withMark, withToken, withWitness, witnessTemplate, type Question, type Token } from '#protocol';
import { aboutAbsence, aboutEmptying, aboutTemplate, aboutWorkloads } from './questions.js';

/** The spec for OCM's agent: each template bears the token or is looked at by the witness, which comes last. */
export function tokenedSpec(
  spec: PolicySpec,
  { name, cluster }: { name: string; cluster: string },
  token: Token,
): PolicySpec {
  const own = spec['policy-templates'];
  const templates = own.map((template) => ({
    ...template,
    objectDefinition: (takesToken(template) ? withToken : withMark)(template.objectDefinition, token),
  }));
  const questions = [
    ...own.flatMap((template) => (takesToken(template) ? [] : aboutTemplate(template, cluster, token.mark))),
    ...own.flatMap((template) => (template.ignorePending ? aboutAbsence(template, cluster) : [])),
    // OCM's agent also clears up nothing for a policy that has no template at all.
    ...(own.length === 0 ? [aboutEmptying(name, cluster)] : []),
    ...healthQuestions(spec),
  ];
  const witnessName = `tranche-witness-${digest(name).slice(0, 10)}`;
  const tokened = { ...spec, 'policy-templates': templates };
  return questions.length > 0
    ? withWitness(tokened, witnessTemplate(witnessName, token, questions))
    : tokened;
}

/** A new token has the template enforced again, which one that is to be evaluated only once must be spared. */
function takesToken({ objectDefinition }: PolicyTemplate): boolean {
  const { spec } = objectDefinition;
  const interval = isRecord(spec) && isRecord(spec.evaluationInterval) ? spec.evaluationInterval : {};
  return isKind(objectDefinition, KINDS.ConfigurationPolicy) && interval.compliant !== 'never';
}

function healthQuestions({ remediationAction, rolloutStrategy, ...spec }: PolicySpec): Question[] {
  if (!judgesHealth(rolloutStrategy)) return [];
  const questions = spec['policy-templates']
    .filter((template) => effectiveRemediation(remediationAction, template) === 'enforce')
    .flatMap((template) => aboutWorkloads(template, rolloutStrategy?.health));
  return [...new Map(questions.map((question) => [question.name, question])).values()];
}
