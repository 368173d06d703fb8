import { KINDS, type Policy } from '#api';
import { ScriptedAgent, STAMP } from './older-agents.js';

/** Between a template's arrival and its evaluation, in which the report is still about the spec before. */
const EVALUATION_MS = 400;

interface Template {
  definition: object;
  enforces: boolean;
  stamp: string;
  dueAtMs: number;
  newest?: { message: string; eventName: string };
}

/**
 * A stand-in for OCM's framework add-on and config-policy-controller, beside a klusterlet that renews the Lease. It
 * sends no stamp and knows no waiting. It deletes a template that a replica no longer names, and that one prunes.
 */
export class OcmAgent extends ScriptedAgent {
  /** By replica, then by name. They are objects on the cluster, so they outlive the agent. */
  readonly #templates = new Map<string, Map<string, Template>>();

  pruningTemplatesOf(replica: string): string[] {
    return [...(this.#templates.get(replica) ?? [])].flatMap(([name, each]) => (prunes(each) ? name : []));
  }

  protected override pass(replicas: Policy[]) {
    for (const [name, templates] of this.#templates) {
      if (replicas.some(({ metadata }) => metadata.name === name)) continue;
      for (const template of templates.values()) this.#prune(template);
      this.#templates.delete(name);
    }
    for (const replica of replicas) this.#report(replica, this.#sync(replica));
  }

  #sync({ metadata, spec }: Policy): Map<string, Template> {
    const { clock } = this.site.stage;
    const before = this.#templates.get(metadata.name) ?? new Map<string, Template>();
    // With no template at all, the framework clears nothing up.
    if (spec['policy-templates'].length === 0) return new Map();
    const after = new Map<string, Template>();
    for (const { objectDefinition: definition } of spec['policy-templates']) {
      const held = before.get(definition.metadata.name);
      const enforces = spec.remediationAction === 'enforce' && !definition.spec.remediationAction;
      const isSame =
        held?.enforces === enforces && JSON.stringify(held.definition) === JSON.stringify(definition);
      if (!isSame) clock.after(EVALUATION_MS, () => this.wake());
      const stamp = metadata.annotations[STAMP];
      const changed = {
        definition,
        enforces,
        stamp,
        dueAtMs: clock.now() + EVALUATION_MS,
        newest: held?.newest,
      };
      after.set(definition.metadata.name, isSame ? held : changed);
    }
    for (const [name, template] of before) if (!after.has(name)) this.#prune(template);
    this.#templates.set(metadata.name, after);
    return after;
  }

  #report(replica: Policy, templates: Map<string, Template>) {
    const { clock, store } = this.site.stage;
    const details = [...templates].map(([name, template]) => {
      if (clock.now() >= template.dueAtMs)
        template.newest = { message: this.#messageOf(template), eventName: template.stamp };
      const history = template.newest ? [template.newest] : [];
      return { templateMeta: { name }, compliant: template.newest?.message.split(';')[0], history };
    });
    const states = details.map(({ compliant }) => compliant);
    const unsure = states.includes(undefined) ? replica.status?.compliant : 'Compliant';
    const status = { compliant: states.includes('NonCompliant') ? 'NonCompliant' : unsure, details };
    if (JSON.stringify(status) !== JSON.stringify(replica.status)) store.updateStatus({ ...replica, status });
  }

  #messageOf({ definition: { spec }, enforces }: Template): string {
    // Here the witness is asked only whether a policy's other templates are gone, which they are at once.
    const [, asked] = /name: (tranche\.\w+\.\w+\.)/.exec(spec['object-templates-raw'] ?? '') ?? [];
    if (asked) return `Compliant; notification - namespaces [${asked}y] missing as expected`;
    const isMet = spec['object-templates']
      .map(({ objectDefinition: object }) => this.evaluate({ object, enforces }))
      .every((verdict) => verdict === 'Compliant');
    const state = isMet ? 'Compliant' : 'NonCompliant';
    const plain = `${state}; ${isMet ? 'notification - found as specified' : 'violation - not found'}`;
    const custom = spec.customMessage?.[state.toLowerCase()]?.replace('{{ .DefaultMessage }}', plain);
    return custom ? `${state}; ${custom}` : plain;
  }

  #prune(template: Template) {
    if (!prunes(template) || this.site.forbids) return;
    for (const { objectDefinition: object } of template.definition.spec['object-templates'])
      if (object.kind === 'ConfigMap' && this.site.api.get(object, object.metadata))
        this.site.api.delete(KINDS.ConfigMap, object.metadata);
  }
}

function prunes({ definition, enforces }: Template): boolean {
  return enforces && definition.spec.pruneObjectBehavior === 'DeleteAll';
}
