import type { LoggerService } from '@nestjs/common';
import type { Logger } from '#telemetry';

/** Injects the `Logger`. */
export const LOGGER = Symbol('Logger');

const REPEAT_AFTER_MS = 30_000;

/** Nest's own messages as JSON lines. Its account of starting up is of use only when debugging. */
export function nestLogger(log: Logger): LoggerService {
  return {
    log: (message: unknown) => log.debug(String(message)),
    warn: (message: unknown) => log.warn(String(message)),
    error: (err: unknown) => log.error({ err }, 'unexpected error'),
  };
}

/** For a fault that is retried: warns once for each `cause`, and again every 30 s while it lasts. */
export function throttledWarning(log: Logger, message: string): (err: Error, cause?: string) => void {
  const recent = new Set<string>();
  return (err, cause = err.message) => {
    if (recent.has(cause)) return;
    recent.add(cause);
    setTimeout(() => recent.delete(cause), REPEAT_AFTER_MS).unref();
    log.warn({ err }, message);
  };
}
