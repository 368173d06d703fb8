import { ANNOTATIONS, digest, type ConfigurationPolicy } from '#api';
import { decrypt, hasEncrypted, TemplateError } from '#templates';
import { mapStrings } from '#templates/json';
import { intervalOf } from './interval.js';
import type { TemplateResult } from './template-result.js';

/**
 * The verdict of OCM's agent on a template that it was never to evaluate again. A change of agent, stamp or
 * cipher is no edit, so the verdict stands, and nothing is written, for as long as the template asks the same.
 */
export class LastWord {
  private constructor(
    private readonly found: ConfigurationPolicy,
    readonly outcome: TemplateResult,
  ) {}

  /** Undefined if the template is still due for an evaluation, or Tranche's agent has made one. */
  static on(found: ConfigurationPolicy): LastWord | undefined {
    const { compliant, inventory, lastEvaluatedGeneration, compliancyDetails = [] } = found.status ?? {};
    const isVerdict = compliant === 'Compliant' || compliant === 'NonCompliant';
    const isCurrent = lastEvaluatedGeneration === found.metadata.generation;
    if (inventory || !isVerdict || !isCurrent || intervalOf(found.spec, compliant) !== Infinity)
      return undefined;
    const parts = compliancyDetails
      .flatMap(({ conditions = [] }) => conditions.slice(0, 1))
      .map(({ type, message }) => `${type} - ${message}`);
    const messages = [[compliant, ...parts].join('; ')];
    return new LastWord(found, { compliant, messages, related: found.status?.relatedObjects });
  }

  async covers(policy: ConfigurationPolicy, keys: () => Promise<Buffer[]>): Promise<boolean> {
    const held = hasEncrypted(this.found.spec) ? await keys() : [];
    try {
      return demandsOf(this.found, held) === demandsOf(policy, held);
    } catch (error) {
      if (error instanceof TemplateError) return false;
      throw error;
    }
  }
}

/** A digest of the spec in clear, with a server's defaults, and without the messages that a hub puts a token in. */
function demandsOf({ metadata, spec }: ConfigurationPolicy, [key, previousKey]: Buffer[]): string {
  const { terminatingInclusion = 'Default', ...selector } = { ...spec.namespaceSelector };
  const demands = {
    ...spec,
    customMessage: undefined,
    remediationAction: spec.remediationAction?.toLowerCase() ?? 'inform',
    pruneObjectBehavior: spec.pruneObjectBehavior ?? 'None',
    namespaceSelector: { ...selector, terminatingInclusion },
    'object-templates': spec['object-templates']?.map((entry) => ({ recreateOption: 'None', ...entry })),
  };
  const iv = Buffer.from(metadata.annotations?.[ANNOTATIONS.encryptionIv] ?? '', 'base64');
  return digest(key ? mapStrings(demands, (text) => decrypt(text, { key, previousKey, iv })) : demands);
}
