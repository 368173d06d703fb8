import { MemoryAgentLink } from '#engine/in-memory';
import { readAssignment } from '#protocol';
import { StandInAgent } from '#agent/stand-ins';
import { LEASE_MS } from '../setup.js';
import type { Host, SiteAgent } from './site-agent.js';

/** The real agent's logic, joined to the hub's store as its Kubernetes link would join it, or by its gateway link. */
export class CurrentAgent implements SiteAgent {
  readonly #agent: StandInAgent;
  readonly #offered = new Map<string, object>();

  readonly #link = (runtime) => (this.site.usesGateway ? this.site.stage.gateway!.link(runtime) : undefined);

  constructor(private readonly site: Host) {
    const { stage, name, api } = site;
    const link = new MemoryAgentLink(stage.store, name);
    this.#agent = new StandInAgent({
      clusterName: name,
      clock: stage.clock,
      random: stage.random,
      cluster: api,
      link: this.#link,
    });
    stage.gateway?.cut.delete(name);
    const { hub } = this.#agent;
    hub.leaseDurationMs = LEASE_MS;
    hub.onReport = (policy, report) => link.report(policy, report);
    hub.onRenewal = (sign) => link.renew(sign);
    for (const replica of link.replicas()) this.hear(replica.metadata.name, replica);
  }

  start() {
    this.#agent.start();
  }

  kill() {
    this.#agent.kill();
  }

  setCut(cut: boolean) {
    const { name, stage } = this.site;
    this.#agent.cut = cut;
    stage.gateway?.cut[cut ? 'add' : 'delete'](name);
    if (cut) stage.gateway?.hangUp(name);
  }

  hear(name: string, replica) {
    const { hub } = this.#agent;
    // A write of the status alone shares the spec, and the stand-in hub has that report already.
    if (this.#offered.get(name) === replica?.spec) return;
    this.#offered.set(name, replica?.spec);
    if (!replica) return hub.drop(name);
    const { assignment, integrity } = readAssignment(replica);
    hub.assign(assignment, integrity);
  }

  /** Another agent under the same name, on another cluster. */
  twin(cluster) {
    const { stage, name } = this.site;
    const { clock, random } = stage;
    return new StandInAgent({
      clusterName: name,
      clock,
      random,
      cluster,
      hub: this.#agent.hub,
      link: this.#link,
    }).start();
  }
}
