import { CommanderError } from 'commander';
import { printable } from '#api/printable';
import { CliError, EXIT_BAD_INPUT } from './errors.js';
import { createProgram } from './program.js';

// `tranche crds | head` closes the pipe early, which is no fault.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await (await createProgram()).parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_BAD_INPUT;
  } else {
    const message = error instanceof Error ? error.message : String(error);
    process.stderr.write(`tranche: ${printable(message)}\n`);
    process.exitCode = error instanceof CliError ? error.exitCode : EXIT_BAD_INPUT;
  }
}
