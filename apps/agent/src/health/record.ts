import { digest, KINDS, LABELS, sameJson, type ConfigMap } from '#api';
import type { Context } from '../context.js';

/** What the health of one release rests on, and no later read could tell. */
export interface HealthRecord {
  /** The stamp. */
  release: string;
  baseline?: Baseline;
  /** How often each container had restarted when the soak began. Those that never had are left out. */
  restarts?: Record<string, number>;
  /** The last soak that ended unbroken: its length, and how many breaks came before it. */
  soaked?: { ms: number; breaks: number };
}

export interface Baseline {
  /** A digest of the entries that it was taken for. */
  watch: string;
  /** The workloads that must be Healthy, by `objectKey`, each with the generation at which it was seen to be. */
  workloads: Record<string, number>;
}

/** One policy's record, in a ConfigMap of the agent's namespace. Only a watch, or a soak of workloads, needs one. */
export class StoredRecord {
  readonly #ref: { namespace: string; name: string };
  #known?: { record?: HealthRecord };

  constructor(
    private readonly context: Context,
    private readonly policy: string,
  ) {
    this.#ref = { namespace: context.clusterName, name: `tranche-health-${digest(policy).slice(0, 16)}` };
  }

  async load(): Promise<HealthRecord | undefined> {
    this.#known ??= { record: parse((await this.#read())?.data?.record) };
    return this.#known.record;
  }

  async save(record: HealthRecord): Promise<void> {
    if (sameJson(record, this.#known?.record)) return;
    const { writer } = this.context;
    const { apiVersion, kind } = KINDS.ConfigMap;
    const metadata = { ...this.#ref, annotations: { [LABELS.rootPolicy]: this.policy } };
    const data = { record: JSON.stringify(record) };
    const stored = await this.#read();
    if (stored) await writer.update<ConfigMap>(KINDS.ConfigMap, { ...stored, data });
    else await writer.create<ConfigMap>(KINDS.ConfigMap, { apiVersion, kind, metadata, data });
    this.#known = { record };
  }

  async delete(): Promise<void> {
    const stored = await this.#read();
    if (stored) await this.context.writer.delete(KINDS.ConfigMap, stored);
  }

  #read(): Promise<ConfigMap | undefined> {
    return this.context.cluster.get<ConfigMap>(KINDS.ConfigMap, this.#ref);
  }
}

/** One that someone has garbled is as good as lost. */
function parse(text = 'null'): HealthRecord | undefined {
  try {
    return (JSON.parse(text) as HealthRecord | null) ?? undefined;
  } catch {
    return undefined;
  }
}
