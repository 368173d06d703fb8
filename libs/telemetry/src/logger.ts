import { pino, type DestinationStream, type Logger } from 'pino';

export type { Logger };
export type LogLevel = 'debug' | 'info' | 'warn' | 'error' | 'silent';

export interface LoggerOptions {
  name: string;
  level?: LogLevel;
  /** Standard output by default. */
  destination?: DestinationStream;
}

/** One JSON object a line. Log a fixed message with fields, and pass an error as `err`. */
export function createLogger({ name, level = 'info', destination }: LoggerOptions): Logger {
  return pino(
    {
      level,
      base: { name },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: (error: unknown) => describeError(error, level === 'debug') },
    },
    destination,
  );
}

/** Leaves out an error's other properties: clients attach their request to it, credentials included. */
function describeError(error: unknown, withStack: boolean): string {
  if (!(error instanceof Error)) return String(error);
  const isBug = error instanceof TypeError || error instanceof RangeError;
  const code = (error as NodeJS.ErrnoException).code;
  return (withStack || isBug ? error.stack : undefined) ?? (error.message || (code ?? error.name));
}
