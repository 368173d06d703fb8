import { Argument, InvalidArgumentError, Option, type Command } from 'commander';
import { ORDER_LIMITS } from '#steering/vocabulary';
import {
  contextOption,
  kubeconfigOption,
  namespaceOption,
  outputOption,
  type ConnectionOptions,
  type NamespaceOptions,
  type OutputOptions,
} from '../options.js';

export type SteeringOptions = ConnectionOptions & NamespaceOptions & OutputOptions;

/** A command that works through the user's kubeconfig, with the flags that all of them take. */
export function steeringCommand(program: Command, name: string): Command {
  return program
    .command(name)
    .helpGroup('Steer a rollout:')
    .addOption(namespaceOption())
    .addOption(kubeconfigOption())
    .addOption(contextOption())
    .addOption(outputOption());
}

/** One of those that changes nothing. */
export function readingCommand(program: Command, name: string): Command {
  return steeringCommand(program, name).helpGroup('Look at rollouts:');
}

export function nameArgument(): Argument {
  return new Argument('<name>', "a Policy's name, or policyset/<name>");
}

export function reasonOption(): Option {
  return new Option('--reason <text>', 'why; it is kept, and shown to others').argParser((text) => {
    const reason = text.trim();
    if (reason !== '' && reason.length <= ORDER_LIMITS.reasonLength) return reason;
    throw new InvalidArgumentError(`Give 1 to ${ORDER_LIMITS.reasonLength} characters.`);
  });
}

export function clusterOption(): Option {
  return new Option('--cluster <clusters>', 'clusters, with commas between; may be repeated').argParser(
    (text, before: string[] = []) => {
      const names = [...before, ...text.split(',').map((name) => name.trim())];
      if (!names.includes('') && names.length <= ORDER_LIMITS.clustersPerSkip) return names;
      throw new InvalidArgumentError(`Give 1 to ${ORDER_LIMITS.clustersPerSkip} names, with commas between.`);
    },
  );
}
