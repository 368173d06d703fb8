import { InvalidArgumentError, type Command } from 'commander';
import { filenameOption, recursiveOption } from '../../file-options.js';
import { examples, kubeconfigOption, type ConnectionOptions } from '../../options.js';
import type { SandboxOptions } from './run.js';
import type { Switch } from './switchboard.js';

export function register(program: Command): void {
  const sandbox = program
    .command('sandbox')
    .helpGroup('Run and install:')
    .summary('Run a throw-away hub and fleet on this machine')
    .description(
      'Run a hub and a fleet on real local API servers, until Ctrl-C. It needs no containers, ' +
        'touches no cluster of yours and leaves nothing behind.',
    )
    .option('--clusters <count>', 'clusters with an API server and an agent each', between(0, 20), 3)
    .option(
      '--gateway <count>',
      'how many of those, from the last, dial a gateway on PostgreSQL',
      between(0, 20),
      0,
    )
    .option('--simulated <count>', 'light clusters that only report to the hub', between(0, 50_000), 0)
    .option(
      '--simulated-gateway <count>',
      'more light clusters, which dial that gateway',
      between(0, 10_000),
      0,
    )
    .option('--port <number>', "the dashboard's port on loopback (default: a free one)", between(1, 65_535))
    .addOption(filenameOption('files or folders to apply to the hub once it is up'))
    .addOption(recursiveOption())
    .addHelpText(
      'after',
      examples(
        'tranche sandbox -f examples/',
        'tranche sandbox --clusters 0 --simulated 1000 -f examples/fleet.yaml examples/network-policy.yaml',
        'tranche sandbox stop canary',
      ),
    )
    .action(async (options: SandboxOptions) => (await import('./run.js')).run(options));
  registerSwitch(sandbox, 'stop', "Take a running sandbox's hub or agent offline");
  registerSwitch(sandbox, 'start', "Bring back a running sandbox's hub or agent");
}

function registerSwitch(sandbox: Command, verb: Switch, description: string): void {
  sandbox
    .command(verb)
    .description(description)
    .argument('<part>', '"hub", or the name of a cluster')
    .addOption(kubeconfigOption('any kubeconfig that the sandbox printed (default: $KUBECONFIG)'))
    .addHelpText('after', examples(`tranche sandbox ${verb} canary`, `tranche sandbox ${verb} hub`))
    .action(async (name: string, options: ConnectionOptions) =>
      (await import('./switchboard.js')).callSwitchboard(verb, name, options),
    );
}

function between(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}
