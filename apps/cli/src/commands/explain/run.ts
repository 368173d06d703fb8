import { connected } from '../../connection.js';
import { CliError } from '../../errors.js';
import { isName, parseName } from '../../names.js';
import { print } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';

export interface ExplainOptions extends SteeringOptions {
  object?: boolean;
}

const CLUSTER_TYPE = /^(clusters?|mcls?|managedclusters?(\..*)?)$/i;

export function run(what: string, options: ExplainOptions): Promise<void> {
  const [, type, name] = /^([^/]+)\/([^/]+)$/.exec(what) ?? [];
  if (options.object && !name) throw new CliError(`--object needs <type>/<name>, such as deployment/web.`);
  return connected(options, async (connection) => {
    if (!type || !name || (isName(what) && !options.object)) {
      const { explainPolicy, describePolicy } = await import('./policy.js');
      const explanation = await explainPolicy(connection, parseName(what));
      await print(options, explanation, () => describePolicy(explanation));
    } else if (CLUSTER_TYPE.test(type) && !options.object) {
      const { explainCluster, describeCluster } = await import('./cluster.js');
      const explanation = await explainCluster(connection, name, options.namespace);
      await print(options, explanation, () => describeCluster(explanation));
    } else {
      const { explainObject, describeObject } = await import('./object.js');
      const explanation = await explainObject(connection, type, name);
      await print(options, explanation, () => describeObject(explanation));
    }
  });
}
