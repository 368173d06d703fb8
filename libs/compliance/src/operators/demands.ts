import {
  ANNOTATIONS,
  KINDS,
  OLM_KINDS,
  type ConfigurationPolicy,
  type KubeObject,
  type OperatorPolicy,
} from '#api';
import { isRefusal, type ClusterReader } from '../port.js';
import { demandsOf } from '../reversal/wishes.js';
import { groupFor, subscriptionFor, type Intent } from './intent.js';
import { prepare, type PreparationOptions } from './preparation.js';
import { InvalidOperatorPolicy } from './request.js';
import { absent } from './ruling.js';

/**
 * What an enforced OperatorPolicy asks of the objects that it writes. With these, an undo goes straight to the new
 * Subscription. OLM would act on one that it left in between, however briefly.
 */
export async function operatorDemandsOf(
  policy: OperatorPolicy,
  reader: ClusterReader,
  options: PreparationOptions,
): ReturnType<typeof demandsOf> {
  try {
    const { intent } = await prepare(policy, reader, options);
    const complianceType = policy.spec.complianceType;
    const entries = (await objectsOf(intent, reader)).map((objectDefinition) => ({
      complianceType,
      objectDefinition,
    }));
    const { apiVersion, kind } = KINDS.ConfigurationPolicy;
    const metadata = { ...policy.metadata, annotations: { [ANNOTATIONS.disableTemplates]: 'true' } };
    const equivalent: ConfigurationPolicy = {
      apiVersion,
      kind,
      metadata,
      spec: { 'object-templates': entries },
    };
    return await demandsOf(equivalent, reader, options);
  } catch (error) {
    if (!(error instanceof InvalidOperatorPolicy) && !isRefusal(error)) throw error;
    return { demands: [], isWhole: false };
  }
}

async function objectsOf(intent: Intent, reader: ClusterReader): Promise<KubeObject[]> {
  const { name, namespace, removal } = intent;
  if (!intent.wanted)
    return removal.subscriptions === 'Delete' ? [absent(OLM_KINDS.Subscription, namespace, name)] : [];
  const [found] = intent.group ? [] : await reader.list(OLM_KINDS.OperatorGroup, namespace);
  return [
    absent(KINDS.Namespace, undefined, namespace),
    found ? absent(OLM_KINDS.OperatorGroup, namespace, found.metadata.name) : groupFor(intent),
    subscriptionFor(intent),
  ];
}
