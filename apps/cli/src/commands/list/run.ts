import { KINDS, printable, type PolicyRollout } from '#api';
import { rolloutView, type Rollout } from '#steering';
import { connected } from '../../connection.js';
import { formatName } from '../../names.js';
import { print } from '../../output.js';
import { progressBar } from '../../steering/bar.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { statusCell, table, type Cell } from '../../table.js';

export interface ListOptions extends SteeringOptions {
  allNamespaces?: boolean;
  needsPerson?: boolean;
}

const HEADER = ['NAMESPACE', 'NAME', 'STATUS', 'PROGRESS', 'REASON', 'MESSAGE'];

export function run(options: ListOptions): Promise<void> {
  return connected(options, async ({ client, namespace }) => {
    const scope = options.allNamespaces ? {} : { namespace };
    const items = (await client.list<PolicyRollout>(KINDS.PolicyRollout, scope))
      .map(rolloutView)
      .filter((rollout) => rollout.needsPerson || !options.needsPerson)
      .sort((a, b) => Number(b.needsPerson) - Number(a.needsPerson));
    await print(options, { items }, () => {
      if (items.length === 0) {
        const where = options.allNamespaces ? '' : ` in namespace ${printable(namespace)}`;
        return options.needsPerson ? `No rollout${where} needs a person.` : `No rollouts${where}.`;
      }
      const from = options.allNamespaces ? 0 : 1;
      return table(
        HEADER.slice(from),
        items.map((rollout) => row(rollout).slice(from)),
      );
    });
  });
}

function row({ namespace, owner, rolloutStatus, summary, reason, needsPerson, message }: Rollout): Cell[] {
  const progress = [...progressBar(summary, 10), { text: ` ${summary.succeeded}/${summary.clusters}` }];
  return [
    namespace,
    formatName(owner),
    // Its record stays Progressing for good, whatever its set has done.
    ...(reason === 'GovernedBySet' ? [undefined, undefined] : [statusCell(rolloutStatus), progress]),
    { text: reason, tone: needsPerson ? 'warning' : undefined },
    message,
  ];
}
