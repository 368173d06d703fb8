import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

export type { Counter, Gauge, Histogram };

export interface MetricDefinition<Label extends string> {
  name: string;
  help: string;
  labelNames?: readonly Label[];
}

export interface GaugeDefinition<Label extends string> extends MetricDefinition<Label> {
  /** Runs at each scrape on an emptied gauge, so a series ends with the thing that it describes. */
  collect?: (gauge: Gauge<Label>) => void | Promise<void>;
}

/** The metrics of one process, in Prometheus's text format. */
export class Metrics {
  readonly #registry = new Registry();
  readonly contentType: string = this.#registry.contentType;

  counter<Label extends string = never>(definition: MetricDefinition<Label>): Counter<Label> {
    return new Counter({ ...definition, registers: [this.#registry] });
  }

  gauge<Label extends string = never>({ collect, ...definition }: GaugeDefinition<Label>): Gauge<Label> {
    return new Gauge<Label>({
      ...definition,
      registers: [this.#registry],
      async collect() {
        if (!collect) return;
        this.reset();
        await collect(this);
      },
    });
  }

  histogram<Label extends string = never>(
    definition: MetricDefinition<Label> & { buckets: number[] },
  ): Histogram<Label> {
    return new Histogram({ ...definition, registers: [this.#registry] });
  }

  /** Adds CPU, memory and event-loop figures. */
  includeProcess(): void {
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 100 });
  }

  render(): Promise<string> {
    return this.#registry.metrics();
  }
}

/** `status` is 0 for a request that got no answer. */
type ApiRequestCounter = (request: { verb: string; resource: string; status: number }) => void;

const READ_VERBS = new Set(['get', 'list', 'watch']);

/** Registers the Kubernetes API counters, and returns the `onRequest` hook that feeds them. */
export function countApiRequests(metrics: Metrics): ApiRequestCounter {
  const requests = metrics.counter({
    name: 'tranche_api_requests_total',
    help: 'Requests to a Kubernetes API server. Code 0 means no answer.',
    labelNames: ['verb', 'code'],
  });
  const writes = metrics.counter({
    name: 'tranche_api_writes_total',
    help: 'Writes that a Kubernetes API server accepted.',
    labelNames: ['resource'],
  });
  const errors = metrics.counter({
    name: 'tranche_api_errors_total',
    help: 'Requests that got no answer, or an error other than not found or conflict.',
    labelNames: ['code'],
  });
  return ({ verb, resource, status }) => {
    requests.inc({ verb, code: status });
    if (status >= 200 && status < 300) {
      if (!READ_VERBS.has(verb)) writes.inc({ resource });
    } else if (status !== 404 && status !== 409) {
      errors.inc({ code: status });
    }
  };
}
