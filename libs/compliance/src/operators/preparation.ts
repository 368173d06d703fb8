import type { OperatorPolicy } from '#api';
import type { EvaluationOptions } from '../evaluation.js';
import { PolicyFault } from '../findings.js';
import type { ClusterReader } from '../port.js';
import { Renderer } from '../rendering.js';
import { MASK } from '../secrecy.js';
import type { Intent } from './intent.js';
import type { PackageManifest } from './olm.js';
import { InvalidOperatorPolicy, readRequest } from './request.js';
import { readIntent } from './scene.js';

export interface PreparationOptions extends Pick<
  EvaluationOptions,
  'now' | 'decryptionKeys' | 'secretHolders'
> {
  /** Reads PackageManifests, for a reader that would watch them. OLM refuses that. */
  catalogs?: ClusterReader;
}

export interface Prepared {
  intent: Intent;
  manifest?: PackageManifest;
  /** It was rendered from a secret. */
  sensitive: boolean;
}

/** Renders a policy's templates, checks the result and fills in the defaults. Throws `InvalidOperatorPolicy`. */
export async function prepare(
  policy: OperatorPolicy,
  reader: ClusterReader,
  options: PreparationOptions,
): Promise<Prepared> {
  const renderer = new Renderer(policy, reader, options);
  const rendered: Record<string, unknown> = {};
  let sensitive = false;
  try {
    for (const key of ['versions', 'subscription', 'operatorGroup'] as const) {
      const rendering = await renderer.renderField(`spec.${key}`, policy.spec[key] ?? null);
      rendered[key] = rendering.value;
      sensitive ||= rendering.sensitive;
    }
  } catch (error) {
    throw error instanceof PolicyFault ? new InvalidOperatorPolicy(error.message) : error;
  }
  const request = readRequest(rendered, (value) => `'${sensitive ? MASK : value}'`);
  return { ...(await readIntent(policy, request, reader, options.catalogs ?? reader)), sensitive };
}
