import { Argument, type Command } from 'commander';
import { examples } from '../../options.js';
import { SHELLS, type Shell } from './shells.js';

export function register(program: Command): void {
  program
    .command('completion')
    .helpGroup('Run and install:')
    .description("Print a shell's completion script")
    .addArgument(new Argument('<shell>', 'the shell that you use').choices(SHELLS))
    .addHelpText(
      'after',
      examples(
        'source <(tranche completion bash)',
        'source <(tranche completion zsh)',
        'tranche completion fish > ~/.config/fish/completions/tranche.fish',
      ),
    )
    .action(async (shell: Shell) => {
      process.stdout.write((await import('./scripts.js')).SCRIPTS[shell]);
    });

  // Scripts that users have saved call this, so its arguments and output must stay as they are.
  program
    .command('__complete', { hidden: true })
    .argument('<index>', 'which of the words is being typed, from 0')
    .argument('[words...]', 'the command line, less its first word')
    .action(async (index: string, words: string[]) =>
      (await import('./run.js')).run(program, words, Number(index)),
    );
}
