import { leftoversIn, policiesOf, type Leftovers } from '#steering';
import { paint } from '../../colour.js';
import { connected } from '../../connection.js';
import { parseName } from '../../names.js';
import { indent, print } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { readRollout } from '../../steering/rollouts.js';
import { table } from '../../table.js';

export interface LeftoversOptions extends SteeringOptions {
  cluster?: string;
}

export function run(name: string, options: LeftoversOptions): Promise<void> {
  const subject = parseName(name);
  return connected(options, async (connection) => {
    const { replicas, namespace } = connection;
    const policies = policiesOf(await readRollout(connection, subject)).map(
      (policy) => `${namespace}/${policy}`,
    );
    const clusters = await leftoversIn(replicas.readAll({ cluster: options.cluster, policies }));
    await print(
      options,
      { clusters, omitted: 0 },
      () => clusters.map(describeCluster).join('\n\n') || 'No cluster reports a leftover.',
    );
  });
}

function describeCluster({ name, leftovers }: Leftovers['clusters'][number]): string {
  return `${paint('strong', name)}\n${indent(
    table(
      [],
      leftovers.map(({ object, reason }) => [object, reason]),
    ),
  )}`;
}
