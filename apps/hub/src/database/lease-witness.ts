import { KINDS, type Lease } from '#api';
import type { Marks, Witness } from '#database';
import type { KubeClient } from '#kube';
import { DATABASE_LEASE } from '#protocol/gateway';

const MARKS = 'tranche.dev/marks';

/** Keeps the database's marks in a Lease, in the hub's own namespace. */
export class LeaseWitness implements Witness {
  #hub?: string;

  constructor(
    private readonly client: KubeClient,
    private readonly namespace: string,
  ) {}

  async hub(): Promise<string> {
    this.#hub ??= (await this.client.get(KINDS.Namespace, { name: 'kube-system' }))?.metadata.uid;
    if (!this.#hub)
      throw new Error('namespace kube-system is missing, so this hub cannot be told from another');
    return this.#hub;
  }

  async read(): ReturnType<Witness['read']> {
    const ref = { namespace: this.namespace, name: DATABASE_LEASE };
    const lease = await this.client.get<Lease>(KINDS.Lease, ref);
    const text = lease?.metadata.annotations?.[MARKS];
    const replace = async (marks: Marks): Promise<void> => {
      const { apiVersion, kind } = KINDS.Lease;
      const annotations = { [MARKS]: JSON.stringify(marks) };
      const metadata = { ...ref, annotations, resourceVersion: lease?.metadata.resourceVersion };
      const verb = lease ? 'update' : 'create';
      await this.client.withoutReplies()[verb](KINDS.Lease, { apiVersion, kind, metadata });
    };
    return { marks: text === undefined ? undefined : (JSON.parse(text) as Marks), replace };
  }
}
