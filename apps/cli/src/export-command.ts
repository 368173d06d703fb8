import { Option, type Command } from 'commander';
import { contextOption, kubeconfigOption, namespaceOption } from './options.js';
import type { ConnectionOptions, NamespaceOptions } from './options.js';

export interface ExportOptions extends ConnectionOptions, NamespaceOptions {
  allNamespaces?: boolean;
  output?: 'json' | 'yaml' | 'csv';
}

/** A command that prints rows, of one namespace or of all. */
export function exportCommand(program: Command, name: string): Command {
  return program
    .command(name)
    .helpGroup('Look at rollouts:')
    .addOption(namespaceOption())
    .option('-A, --all-namespaces', 'cover every namespace')
    .addOption(kubeconfigOption())
    .addOption(contextOption())
    .addOption(
      new Option('-o, --output <format>', 'print data in place of text').choices(['json', 'yaml', 'csv']),
    );
}

/** Waits until the text has left, so that a slow reader does not make it pile up in memory. */
export function emit(text: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(text, () => resolve()));
}
