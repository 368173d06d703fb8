import type { Command } from 'commander';
import type { Order } from '#steering';
import { examples } from '../../options.js';
import { nameArgument, steeringCommand } from '../../steering/declare.js';
import type { OrderOptions } from './run.js';

const PLAIN_ORDERS = [
  ['pause', 'Release no more clusters, through new revisions too'],
  ['resume', 'Let a paused rollout go on'],
  ['retry', 'Clear a halt, and give failed clusters a new deadline'],
  ['rollback', 'Return every cluster to the last Succeeded rollout, at once'],
] as const;

export function register(program: Command): void {
  orderCommand(program, 'approve', 'Let a group or a wave open')
    .argument('<group>', "a group's or a wave's name")
    .addHelpText(
      'after',
      examples(
        'tranche approve web prod -n policies',
        'tranche approve policyset/base prod --rollout-uid "$REVIEWED"',
      ),
    )
    .action((name: string, group: string, options: OrderOptions) =>
      give(name, { order: 'approve', group }, options),
    );

  for (const [order, description] of PLAIN_ORDERS) {
    orderCommand(program, order, description)
      .addHelpText('after', examples(`tranche ${order} web -n policies`, `tranche ${order} policyset/base`))
      .action((name: string, options: OrderOptions) => give(name, { order }, options));
  }

  orderCommand(program, 'confirm-removal', 'Let a mass removal go ahead that maxRemovals holds')
    .argument('<token>', 'names the removal; "tranche status" shows it')
    .addHelpText('after', examples('tranche confirm-removal web 5d41402abc4b2a76 -n policies'))
    .action((name: string, token: string, options: OrderOptions) =>
      give(name, { order: 'confirm-removal', token }, options),
    );
}

function orderCommand(program: Command, name: Order['order'], description: string): Command {
  return steeringCommand(program, name)
    .description(description)
    .addArgument(nameArgument())
    .option('--rollout-uid <uid>', 'refuse the order unless this rollout is still the current one');
}

async function give(name: string, order: Order, options: OrderOptions): Promise<void> {
  const { run } = await import('./run.js');
  await run(name, { ...order, rolloutUID: options.rolloutUid }, options);
}
