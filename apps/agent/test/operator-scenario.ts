import { OLM_KINDS } from '#api';
import { inMemory, OLM_DEFINITIONS, OlmStandIn, subscribed, type Catalog } from './olm-stand-in.js';
import { Releases } from './releases.js';
import { Scenario } from './scenario.js';

export const CATALOG: Catalog = {
  db: { stable: ['1.0.0', '1.1.0', '1.2.0'], old: ['1.0.0'], risky: ['1.0.0', '2.0.0-bad'] },
  mq: { stable: ['1.0.0', '1.1.0'] },
};

/** A template that starts at version 1.0.0 of a package, and allows these later ones. */
export const pinned = (
  name: string,
  later: string[] = [],
  { subscription = {}, ...spec } = {},
  template = name,
) =>
  subscribed(
    name,
    {
      versions: ['1.0.0', ...later].map((version) => `${name}.v${version}`),
      subscription: { startingCSV: `${name}.v1.0.0`, ...subscription },
      ...spec,
    },
    template,
  );

export const SUCCEEDED = { compliant: 'Compliant', rolloutStatus: 'Succeeded' };
export const onChannel = (channel, more = {}) => subscribed('db', { subscription: { channel, ...more } });
export const unwanted = (spec = {}) => subscribed('db', { complianceType: 'mustnothave', ...spec });

/** A scenario on a cluster with the stand-in for OLM. `releases` is for policy `db`. */
export class OperatorScenario extends Scenario {
  readonly olm = new OlmStandIn(inMemory(this.cluster));
  readonly releases = new Releases(this, 'db');

  static override async start() {
    const scenario = new OperatorScenario();
    for (const definition of OLM_DEFINITIONS) scenario.cluster.put(definition);
    await scenario.olm.publish(CATALOG);
    return scenario.restart();
  }

  /** Revision `good` has been released, and has succeeded. */
  static async running(template: object = pinned('db')) {
    const scenario = await OperatorScenario.start();
    await scenario.releases.release('good', [template]);
    await scenario.settle();
    return scenario;
  }

  /** Lets OLM and the agent take turns until OLM has nothing left to do, and then lets time pass. */
  async settle(durationMs = 60_000) {
    do await this.wait(0);
    while (await this.olm.step());
    await this.wait(durationMs);
  }

  olmObjects(kind: keyof typeof OLM_KINDS) {
    return this.cluster.list(OLM_KINDS[kind], 'ops');
  }

  get installed(): string[] {
    return this.olmObjects('ClusterServiceVersion')
      .map(({ metadata }) => metadata.name)
      .sort();
  }

  get subscription() {
    return this.olmObjects('Subscription')[0];
  }
}
