import type { Cluster } from '#sandbox';
import { kubectl } from './cli.js';

/** Gives a policy's first template a field 9,000 levels deep. The patch is text, as no serialiser here could write it. */
export async function nestDeeply(api: Cluster, { namespace, name }: { namespace: string; name: string }) {
  const value = `${'{"a":'.repeat(9000)}1${'}'.repeat(9000)}`;
  const patch = `[{"op":"add","path":"/spec/policy-templates/0/objectDefinition/deep","value":${value}}]`;
  const { code, stderr } = await kubectl(api, [
    'patch',
    '-n',
    namespace,
    'policy',
    name,
    '--type=json',
    '-p',
    patch,
  ]);
  if (code !== 0) throw new Error(stderr);
}
