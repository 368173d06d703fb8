/** The command ran, and its answer is no: NonCompliant, halted, unhealthy. */
export const EXIT_FAILED = 1;
/** The command could not answer. Any error that is not a `CliError` ends with this code. */
export const EXIT_BAD_INPUT = 2;
export const EXIT_TIMED_OUT = 3;

/** Ends the command with one line on standard error and the given exit code. */
export class CliError extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT_BAD_INPUT,
  ) {
    super(message);
  }
}
