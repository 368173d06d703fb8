import { isReplica, isWaiting, stampOf } from '#api';
import { placement } from '../../../test/support/builders.js';
import { AGENT, cluster, Stage } from './stage.js';

export const healthy = (replica) => ({ compliant: isWaiting(replica) ? 'NonCompliant' : 'Compliant' });
export const versionOf = (replica) => /"version":"(.*?)"/.exec(JSON.stringify(replica.spec))?.[1];

/** A stage whose scripted agents answer every change of a replica, and give proof of life every second. */
export class AnsweringFleet extends Stage {
  /** Each new stamp on a replica, and each deletion. */
  journal = [];
  offline = new Set();
  #script = healthy;

  /** @param waves Each is one cluster, named like its decision group. */
  constructor(waves = ['canary', 'prod']) {
    super();
    this.put(...waves.map((name) => cluster(name)), placement('team/fleet', waves));
    this.store.watch('Policy', (object, gone) => isReplica(object) && this.#hear(object, gone));
    this.#beat();
  }

  /** Given a replica and its cluster, it gives the report, or nothing for silence. It is asked about all at once. */
  set script(script) {
    this.#script = script;
    for (const replica of this.store.list('Policy').filter(isReplica)) this.#answer(replica);
  }

  stepsOf(cluster, name = 'web') {
    return this.journal.filter((step) => step.key === `${cluster}/team.${name}`);
  }

  enforced(cluster, name = 'web') {
    return this.stepsOf(cluster, name).flatMap(({ action, version }) =>
      action === 'enforce' ? [version] : [],
    );
  }

  releasedAtMs(cluster, version) {
    return this.stepsOf(cluster).find((step) => step.action === 'enforce' && step.version === version).atMs;
  }

  /** Advances the clock by tenths of a second until the condition holds, for at most ten minutes. */
  async until(condition) {
    for (let tenths = 0; !condition(); tenths++) {
      if (tenths > 6000) throw new Error(`never true: ${condition}\n${this.record()?.message}`);
      await this.wait(0.1);
    }
  }

  #hear(replica, gone) {
    const { namespace, name } = replica.metadata;
    const [key, stamp] = [`${namespace}/${name}`, stampOf(replica)];
    const action = gone ? 'delete' : isWaiting(replica) ? 'hold' : 'enforce';
    if (gone || this.journal.findLast((step) => step.key === key)?.stamp !== stamp)
      this.journal.push({ key, stamp, action, version: versionOf(replica), atMs: this.clock.now() });
    this.clock.after(10, () => this.#answer(this.store.get('Policy', key)));
  }

  #answer(replica) {
    if (!replica || this.offline.has(replica.metadata.namespace)) return;
    const { namespace, name } = replica.metadata;
    const report = this.#script(replica, namespace);
    if (report) this.link(namespace).report(name, { stamp: stampOf(replica), ...report });
  }

  #beat() {
    for (const { metadata } of this.store.list('ManagedCluster')) {
      if (!this.offline.has(metadata.name))
        this.link(metadata.name).renew({ agent: AGENT, proof: String(this.clock.now()) });
    }
    this.clock.after(1000, () => this.#beat());
  }
}
