import { KINDS } from '#api';
import { object } from '../../../test/support/builders.js';
import { cluster, Stage } from './stage.js';

export const stageOf = (name, more) => ({
  name,
  clusterSelector: { matchLabels: { environment: name } },
  ...more,
});

export function company({ rolloutStrategy, ...spec } = {}, name = 'company') {
  return object(KINDS.FleetStrategy, name, {
    spec: {
      mode: 'Required',
      stages: [stageOf('canary'), stageOf('prod')],
      rolloutStrategy: { type: 'ProgressivePerGroup', ...rolloutStrategy },
      ...spec,
    },
  });
}

/** A stage whose prod has the clusters `prod`, `prod-2` and so on, and whose orders are signed. */
export class StagedFleet extends Stage {
  constructor(prod = 1) {
    super();
    this.names = ['canary', 'prod'];
    for (let number = 2; number <= prod; number++) this.names.push(`prod-${number}`);
    this.put(...this.names.slice(2).map((name) => cluster(name, 'prod')));
  }

  /** The clusters that have been released this version. */
  having(version) {
    return this.names.filter((name) => {
      const { order, content } = this.assignment(name) ?? {};
      return order?.to === 'Release' && JSON.stringify(content.spec).includes(`"version":"${version}"`);
    });
  }

  /** Has every released cluster report, and prove that it lives, for this many seconds. */
  async thrive(seconds = 20) {
    for (const end = this.clock.now() + seconds * 1000; this.clock.now() < end;) {
      for (const name of this.names.filter((each) => this.assignment(each)?.order.to === 'Release')) {
        await this.report(name);
        this.link(name).renew({ proof: String(this.clock.now()) });
      }
      await this.wait();
    }
  }

  signed(more) {
    return {
      rolloutUID: this.record().rolloutUID,
      by: 'ops',
      at: this.in(0),
      reason: 'an incident',
      ...more,
    };
  }

  /** The time in so many seconds. */
  in(seconds) {
    return new Date(this.clock.now() + seconds * 1000).toISOString();
  }

  get waves() {
    return this.record().waves.map(({ name, summary }) => `${name}:${summary.clusters}`);
  }
}
