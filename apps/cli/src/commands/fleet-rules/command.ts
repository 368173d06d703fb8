import { Option, type Command } from 'commander';
import { contextOption, examples, kubeconfigOption, outputOption } from '../../options.js';
import { clusterOption, reasonOption, steeringCommand } from '../../steering/declare.js';
import type { ExceptOptions, FreezeOptions } from './run.js';

const TIME = 'in RFC 3339, or from now, such as 12h';

export function register(program: Command): void {
  freezeCommand(program, 'freeze')
    .description('Release and remove nothing, on all clusters or some')
    .argument('<freeze>', "the ChangeFreeze's name; if it exists, only what the flags give is changed")
    .addOption(clusterSelectorOption())
    .option('--from <time>', `when it begins, ${TIME} (default: at once)`)
    .option('--until <time>', `when it ends, ${TIME} (default: at "tranche unfreeze")`)
    .addOption(reasonOption())
    .addHelpText('after', examples('tranche freeze sale -l env=prod --until 48h --reason "the winter sale"'))
    .action(async (name: string, options: FreezeOptions) => (await import('./run.js')).freeze(name, options));

  freezeCommand(program, 'unfreeze')
    .description('End a freeze, by deleting it')
    .argument('<freeze>', "the ChangeFreeze's name")
    .addHelpText('after', examples('tranche unfreeze sale'))
    .action(async (name: string, options: FreezeOptions) =>
      (await import('./run.js')).unfreeze(name, options),
    );

  steeringCommand(program, 'except')
    .summary('Take some clusters out of some rollouts, for a while')
    .description('Take some clusters out of the rollouts of some policies, for a while')
    .argument('<names...>', 'the names of Policies, or policyset/<name> for its members')
    .addOption(clusterOption().conflicts('clusterSelector'))
    .addOption(clusterSelectorOption())
    .addOption(
      new Option(
        '--action <action>',
        'whether they keep enforcing the revision that they have, or only inform',
      )
        .choices(['Hold', 'Inform'])
        .default('Hold'),
    )
    .requiredOption('--until <time>', `when it ends, ${TIME}`)
    .addOption(reasonOption().makeOptionMandatory())
    .option('--name <name>', "the PolicyException's name (default: one made from the policies and clusters)")
    .addHelpText(
      'after',
      examples('tranche except web --cluster edge-7 --action Inform --until 4h --reason INC-311'),
    )
    .action(async (names: string[], options: ExceptOptions) =>
      (await import('./run.js')).except(names, options),
    );
}

/** A freeze is for every namespace, so these take no -n, which would suggest a narrower one. */
function freezeCommand(program: Command, name: string): Command {
  return program
    .command(name)
    .helpGroup('Steer a rollout:')
    .addOption(kubeconfigOption())
    .addOption(contextOption())
    .addOption(outputOption());
}

function clusterSelectorOption(): Option {
  return new Option('-l, --cluster-selector <labels>', 'the clusters with these labels');
}
