import { CliError, EXIT_FAILED } from './errors.js';

const STOP_PATIENCE_MS = 15_000;

/** Runs a server until a signal comes, and then ends the process. */
export async function runUntilStopped(start: () => Promise<{ stop(): Promise<void> }>): Promise<void> {
  const stopRequested = new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
  const server = await start();
  await stopRequested;
  // A call to a server or a plug-in that has gone silent must not keep the process from ending.
  setTimeout(() => process.exit(EXIT_FAILED), STOP_PATIENCE_MS).unref();
  await server.stop();
  setTimeout(() => process.exit(), 500).unref();
}

export function parseCount(flag: string, text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new CliError(`${flag} must be a whole number from 1 to 999999, not "${text}"`);
}
