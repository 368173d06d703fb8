import { compileRaw } from '#templates';

const FOUND = 'notification - configmaps [web] found as specified in namespace team';
const NOT_FOUND = 'violation - configmaps [web] not found in namespace team';

/**
 * Reports for one cluster of a `Stage`, in the shapes in which OCM's framework add-on and config-policy-controller
 * write them. It answers only when told to. The witness is run for real, over `objects`.
 */
export class OcmCluster {
  /** What a look-up finds, beside the replica's templates. */
  objects = [];
  /** By template: its `status` on the cluster, whose `metadata.generation` is 2. */
  statuses = {};

  constructor(
    private readonly stage,
    readonly name: string,
  ) {}

  templates(policy = 'web') {
    const { spec } = this.stage.replica(this.name, policy);
    return spec['policy-templates'].map(({ objectDefinition }) => objectDefinition);
  }

  /** Each template's newest message, for the spec that the replica has now. `says` overrides some by name. */
  async evaluate(state = 'Compliant', says = {}, policy = 'web') {
    const messages = {};
    for (const { metadata, spec = {} } of this.templates(policy)) {
      const plain = `${state}; ${state === 'Compliant' ? FOUND : NOT_FOUND}`;
      const custom = spec.customMessage?.[state.toLowerCase()]?.replace('{{ .DefaultMessage }}', plain);
      messages[metadata.name] = metadata.labels?.['tranche.dev/witness']
        ? await this.#witness(spec['object-templates-raw'], policy)
        : custom
          ? `${state}; ${custom}`
          : plain;
    }
    return { ...messages, ...says };
  }

  async report(messages, policy = 'web') {
    const details = Object.entries(messages).map(([name, message]) => ({
      compliant: message.split(';')[0],
      history: [
        { eventName: `team.${policy}.18a4f1c07e5d2b90`, lastTimestamp: '2026-03-02T10:00:00Z', message },
      ],
      templateMeta: { name },
    }));
    const compliant = details.find((each) => each.compliant !== 'Compliant')?.compliant ?? 'Compliant';
    this.stage.store.updateStatus({
      ...this.stage.replica(this.name, policy),
      status: { compliant, details },
    });
    await this.stage.wait();
  }

  async answer(state = 'Compliant', says = {}, policy = 'web') {
    await this.report(await this.evaluate(state, says, policy), policy);
  }

  async #witness(raw, policy) {
    const templates = this.templates(policy)
      .filter(({ metadata }) => this.statuses[metadata.name])
      .map(({ metadata, ...rest }) => ({
        ...rest,
        metadata: { ...metadata, generation: 2 },
        status: this.statuses[metadata.name],
      }));
    const all = (kind) => [...this.objects, ...templates].filter((object) => object.kind === kind);
    const lookup = {
      get: ({ kind, name }) => all(kind).find(({ metadata }) => metadata.name === name),
      list: ({ kind }) => all(kind),
    };
    const { value } = await compileRaw(raw).render({ lookup });
    const [{ objectDefinition }] = value;
    return `Compliant; notification - namespaces [${objectDefinition.metadata.name}] missing as expected`;
  }
}
