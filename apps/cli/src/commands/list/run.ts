import { KINDS, printable, type PolicyRollout } from '#api';
import { rolloutView } from '#steering';
import { connected } from '../../connection.js';
import { print, warn } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { findStandstill } from '../../steering/standstill.js';
import { describeAgents, withAgents } from './agents.js';
import { describeList } from './text.js';

export interface ListOptions extends SteeringOptions {
  allNamespaces?: boolean;
  needsPerson?: boolean;
}

export function run(options: ListOptions): Promise<void> {
  return connected(options, async ({ client, namespace }) => {
    const scope = options.allNamespaces ? {} : { namespace };
    const rollouts = (await client.list<PolicyRollout>(KINDS.PolicyRollout, scope))
      .map(rolloutView)
      .filter((rollout) => rollout.needsPerson || !options.needsPerson)
      .sort((a, b) => Number(b.needsPerson) - Number(a.needsPerson));
    const items = await withAgents(client, scope, rollouts);
    const standstill = await findStandstill(client);
    if (standstill) warn(standstill);
    await print(options, { items }, () => {
      if (items.length === 0) {
        const where = options.allNamespaces ? '' : ` in namespace ${printable(namespace)}`;
        return options.needsPerson ? `No rollout${where} needs a person.` : `No rollouts${where}.`;
      }
      // A pipe has no width, and gets every message whole.
      const width = process.stdout.columns;
      const list = describeList(items, { namespaces: options.allNamespaces, width });
      return [list, ...describeAgents(items, width)].join('\n\n');
    });
  });
}
