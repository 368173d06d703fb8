import { Injectable } from '@nestjs/common';
import type { RolloutCheck } from '#api';
import type { CheckProber, CheckSubject } from '#engine';
import { Metrics, type Counter } from '#telemetry';
import { CredentialReader } from '../outbound/credentials.js';
import { OutboundError } from '../outbound/errors.js';
import { describeStatus, isSuccess, OutboundClient } from '../outbound/outbound-client.js';
import type { Call, Reply } from '../outbound/outbound-client.js';
import { expandQuery, expandUrl } from './placeholders.js';
import { judgeQuery, queryCall, type Verdict } from './prometheus.js';

interface Probe {
  call: Call;
  judge: (reply: Reply) => Verdict;
}

/** Runs one check once. */
@Injectable()
export class Prober implements CheckProber {
  readonly #runs: Counter<'result'>;

  constructor(
    private readonly outbound: OutboundClient,
    private readonly secrets: CredentialReader,
    metrics: Metrics,
  ) {
    this.#runs = metrics.counter({
      name: 'tranche_check_runs_total',
      help: 'Runs of rollout checks, by result: passed or failed.',
      labelNames: ['result'],
    });
  }

  async probe(check: RolloutCheck, subject: CheckSubject, signal: AbortSignal): Promise<Verdict> {
    const verdict = await this.#judge(check, subject, signal);
    this.#runs.inc({ result: verdict.passed ? 'passed' : 'failed' });
    return verdict;
  }

  async #judge(check: RolloutCheck, subject: CheckSubject, signal: AbortSignal): Promise<Verdict> {
    try {
      const { call, judge } = probeOf(check, subject);
      const credentials = await this.secrets.read(subject.namespace, check.secretName, signal);
      return judge(await this.outbound.send({ ...call, credentials }, signal));
    } catch (error) {
      if (error instanceof OutboundError) return { passed: false, message: error.message };
      throw error;
    }
  }
}

function probeOf({ name, prometheus, http }: RolloutCheck, subject: CheckSubject): Probe {
  if (prometheus) {
    return {
      call: queryCall(expandUrl(prometheus.url, subject), expandQuery(prometheus.query, subject)),
      judge: (reply) => judgeQuery(reply, prometheus),
    };
  }
  if (!http) throw new OutboundError('the check needs prometheus or http');
  const { method = 'GET', expectStatus } = http;
  const content = method === 'POST' && {
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ check: name, ...subject }),
  };
  return {
    call: { url: expandUrl(http.url, subject), method, ...content },
    judge: ({ status }) =>
      (expectStatus === undefined ? isSuccess(status) : status === expectStatus)
        ? { passed: true, message: `HTTP ${status}` }
        : { passed: false, message: `${describeStatus(status)}, expected ${expectStatus ?? '2xx'}` },
  };
}
