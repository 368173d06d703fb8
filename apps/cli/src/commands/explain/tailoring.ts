import type { KubeClient } from '#kube';
import type { Placing } from '#steering';
import { LocalCopies } from '../../copies.js';
import { warn } from '../../output.js';

/** What makes one cluster's copy differ from the root. */
export interface Tailoring {
  hubTemplates: boolean;
  /** Those that change something in it, in the order in which they apply. */
  overrides: { name: string; tier: number }[];
  /** Why it cannot be rendered. */
  error?: string;
}

/** For the placings of one namespace, in order. Undefined where the policy has left, or the user may not look. */
export async function tailoringsOf(
  client: KubeClient,
  placings: readonly Placing[],
): Promise<(Tailoring | undefined)[]> {
  const namespace = placings[0]?.targeting.namespace;
  if (namespace === undefined) return [];
  try {
    const copies = await LocalCopies.fromHub(client, namespace);
    return await Promise.all(placings.map((placing) => tailoringOf(copies, placing)));
  } catch (error) {
    warn(`the templates and overrides of namespace ${namespace} are left out: ${(error as Error).message}`);
    return [];
  }
}

async function tailoringOf(
  copies: LocalCopies,
  { targeting, policy, cluster: clusterName }: Placing,
): Promise<Tailoring | undefined> {
  const root = targeting.root(policy);
  const cluster = targeting.objects.cluster(clusterName);
  if (!root || !cluster) return undefined;
  const { copy, changes } = await copies
    .rendererFor(copies.sourceOf(root))
    .trace({ cluster, enforce: false });
  const rules = new Map(changes.flatMap(({ rule }) => (rule ? [[rule.name, rule] as const] : [])));
  return {
    hubTemplates: changes.some(({ stage }) => stage === 'hub templates'),
    overrides: [...rules.values()],
    error: copy.error,
  };
}

export function describeTailoring({ hubTemplates, overrides, error }: Tailoring): string | undefined {
  const parts = [
    ...(hubTemplates ? ['hub templates'] : []),
    ...overrides.map(({ name, tier }) => `override ${name} (tier ${tier})`),
  ];
  return error ?? (parts.length > 0 ? `Changed by ${parts.join(', then ')}` : undefined);
}
