import type { Command } from 'commander';
import type { Order } from '#steering';
import { examples, withRestOptions } from '../../options.js';
import { clusterOption, nameArgument, reasonOption, steeringCommand } from '../../steering/declare.js';
import type { OrderOptions } from './run.js';

const PLAIN_ORDERS = [
  ['pause', 'Release no more clusters, through new revisions too'],
  ['resume', 'Let a paused rollout go on'],
  ['retry', 'Clear a halt, and give failed clusters a new deadline'],
] as const;

export function register(program: Command): void {
  fleetOrderCommand(program, 'approve', 'Let a group or a wave open')
    .usage('[options] [names...] <group>')
    .argument(
      '<names-then-group...>',
      'the names of Policies or policyset/<name>, and last a group or a wave',
    )
    .addHelpText(
      'after',
      examples(
        'tranche approve web prod -n policies',
        'tranche approve policyset/base prod --rollout-uid "$REVIEWED"',
        'tranche approve -l team=shop prod --reason CHG-1042',
      ),
    )
    .action((words: string[], _: unknown, command: Command) =>
      give(words.slice(0, -1), { order: 'approve', group: words.at(-1) ?? '' }, command),
    );

  for (const [order, description] of PLAIN_ORDERS) {
    namesOrderCommand(program, order, description)
      .addHelpText(
        'after',
        examples(`tranche ${order} web policyset/base -n policies`, `tranche ${order} -A -l team=shop`),
      )
      .action((names: string[], _: unknown, command: Command) => give(names, { order }, command));
  }

  withRestOptions(
    namesOrderCommand(program, 'rollback', 'Return every cluster to its last good or a chosen revision'),
  )
    .option('--to <revision>', 'one that "tranche revisions" lists, or previous; also works after success')
    .option('--dry-run', 'only show which clusters would go to what, and the diff')
    .addHelpText(
      'after',
      examples('tranche rollback web -n policies', 'tranche rollback web --to previous --dry-run'),
    )
    .action((names: string[], { to }: { to?: string }, command: Command) =>
      give(names, { order: 'rollback', to }, command),
    );

  namesOrderCommand(program, 'skip', 'Stop waiting for some clusters, and clear their halt')
    .addOption(clusterOption().makeOptionMandatory())
    .addHelpText('after', examples('tranche skip web --cluster edge-7 --reason "its disk is full"'))
    .action((names: string[], { cluster, reason }: { cluster: string[]; reason: string }, command: Command) =>
      give(names, { order: 'skip', clusters: cluster, reason }, command),
    );

  namesOrderCommand(program, 'expedite', 'Let one rollout ignore soaks, approvals, windows and freezes')
    .addHelpText('after', examples('tranche expedite web --reason "closes an open port"'))
    .action((names: string[], { reason }: { reason: string }, command: Command) =>
      give(names, { order: 'expedite', reason }, command),
    );

  orderCommand(program, 'confirm-removal', 'Let a removal that is held go ahead')
    .addArgument(nameArgument())
    .argument('<token>', 'names the removal; "tranche status" shows it')
    .addHelpText('after', examples('tranche confirm-removal web 5d41402abc4b2a76 -n policies'))
    .action((name: string, token: string, _: unknown, command: Command) =>
      give([name], { order: 'confirm-removal', token }, command),
    );
}

function orderCommand(program: Command, name: Order['order'], description: string): Command {
  return steeringCommand(program, name)
    .description(description)
    .addOption(reasonOption().makeOptionMandatory(name === 'skip' || name === 'expedite'))
    .option('--rollout-uid <uid>', 'refuse the order unless this rollout is still the current one');
}

function fleetOrderCommand(program: Command, name: Order['order'], description: string): Command {
  return orderCommand(program, name, description)
    .option('-l, --selector <labels>', 'give it to the Policies and PolicySets with these labels')
    .option('-A, --all-namespaces', 'give it in every namespace');
}

function namesOrderCommand(program: Command, name: Order['order'], description: string): Command {
  return fleetOrderCommand(program, name, description).argument(
    '[names...]',
    'the names of Policies, or policyset/<name>',
  );
}

async function give(names: string[], order: Order, command: Command): Promise<void> {
  const options = command.opts<OrderOptions>();
  // TRANCHE_ALL_NAMESPACES may be set for `list`, and must not widen an order that says whom it is for.
  if (command.getOptionValueSource('allNamespaces') === 'env' && (names.length > 0 || options.namespace))
    options.allNamespaces = false;
  const { run } = await import('./run.js');
  await run(names, { ...order, reason: options.reason, rolloutUID: options.rolloutUid } as Order, options);
}
