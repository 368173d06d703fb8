import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, Inject, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { Request, Response } from 'express';
import { isRecord } from '#api';
import { failedAs } from '#engine';
import { KubeError } from '#kube';
import { REST_LIMITS, SteeringError, type Problem, type RefusalCode } from '#steering';
import type { Logger } from '#telemetry';
import { DashboardFiles } from '../../dashboard/dashboard-files.js';
import { LOGGER, throttledWarning } from '../../logging.js';

const REFUSAL_STATUSES: Record<RefusalCode, number> = {
  'bad-continue': 400,
  'unknown-group': 400,
  'unknown-revision': 400,
  'unknown-cluster': 400,
  'too-many-skips': 409,
  'not-found': 404,
  'stale-rollout': 409,
  'stale-removal': 409,
  'governed-by-set': 409,
  busy: 503,
};

/** Answers every failure with an RFC 9457 problem document, but a browser's wrong address with the dashboard. */
@Catch()
export class Problems implements ExceptionFilter {
  readonly #warn: (error: Error) => void;

  constructor(
    @Inject(LOGGER) private readonly log: Logger,
    private readonly dashboard: DashboardFiles,
  ) {
    this.#warn = throttledWarning(log, 'a REST request failed at the API server');
  }

  catch(error: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const problem = this.describe(error);
    if (response.headersSent) return void response.destroy();
    if (![400, 404].includes(problem.status) || !wantsPage(response.req))
      return sendProblem(response, problem);
    this.dashboard
      .sendPage(response.status(problem.status).vary('Accept'))
      .catch((failure: unknown) => sendProblem(response, this.describe(failure)));
  }

  /** What is not the caller's fault goes to the log, since its text may name what the caller may not see. */
  describe(error: unknown): Problem {
    if (error instanceof SteeringError) {
      const type = `urn:tranche:problem:${error.code}`;
      return { ...problem(REFUSAL_STATUSES[error.code], error.message), type, ...error.facts };
    }
    if (error instanceof KubeError) {
      this.#warn(error);
      return problem(
        503,
        `The hub's own request to its API server failed (${error.reason}). Its log says more.`,
      );
    }
    if (failedAs(error, 'Unavailable'))
      return problem(503, 'The hub cannot use its database. Its log says more.');
    const status = statusOf(error);
    if (status === 413) return problem(status, `The body may have at most ${REST_LIMITS.bodyBytes} bytes.`);
    if (status !== undefined) return problem(status, (error as Error).message);
    this.log.error({ err: error }, 'a REST request failed');
    return problem(500, 'The hub failed. Its log says why.');
  }
}

function wantsPage(request: Request): boolean {
  return (
    request.method === 'GET' && !/^\/api\//i.test(request.path) && request.accepts('json', 'html') === 'html'
  );
}

function sendProblem(response: Response, problem: Problem): void {
  if (problem.status === 401) response.set('WWW-Authenticate', 'Bearer');
  if (problem.status === 429 || problem.status === 503) response.set('Retry-After', '1');
  response.status(problem.status).type('application/problem+json').send(JSON.stringify(problem));
}

/** Express and its body parser give a 4xx status to the errors that a request causes. */
function statusOf(error: unknown): number | undefined {
  if (error instanceof HttpException) return error.getStatus();
  const status = isRecord(error) ? error.status : undefined;
  return typeof status === 'number' && status >= 400 && status < 500 ? status : undefined;
}

function problem(status: number, detail: string): Problem {
  return { type: 'about:blank', title: STATUS_CODES[status] ?? 'Error', status, detail };
}
