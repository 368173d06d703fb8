import { Argument, type Command } from 'commander';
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

export function nameArgument(): Argument {
  return new Argument('<name>', "a Policy's name, or policyset/<name>");
}
