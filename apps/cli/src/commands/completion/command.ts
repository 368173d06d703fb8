import { Argument, type Command } from 'commander';
import { examples } from '../../options.js';
import { SHELLS, type Shell } from './shells.js';

export function register(program: Command): void {
  program
    .command('completion')
    .helpGroup('Run and install:')
    .description("Print a shell's completion script")
    .addArgument(new Argument('<shell>').choices(SHELLS))
    .addHelpText(
      'after',
      examples(
        'source <(tranche completion bash)',
        'source <(tranche completion zsh)',
        'tranche completion fish > ~/.config/fish/completions/tranche.fish',
      ),
    )
    .action(async (shell: Shell) => {
      process.stdout.write((await import('./scripts.js')).completionScript(program, shell));
    });
}
