import { VirtualClock } from '#scheduling';
import { unique } from '../../../../test/support/builders.js';
import { transportContract } from '../../test/transport-contract.js';
import { MemoryAgentLink, MemoryConnection, MemoryStore, MemoryTransport } from '../in-memory.js';

transportContract(() => {
  const clock = new VirtualClock();
  const store = new MemoryStore(clock);
  return {
    connect: () => new MemoryTransport(new MemoryConnection(store)),
    newCluster() {
      const link = new MemoryAgentLink(store, unique('cluster'));
      return {
        name: link.cluster,
        report: (name, report) => link.report(name, report),
        renew: (sign) => link.renew(sign),
        put: (policy) => store.apply(policy),
      };
    },
    eventually: (check) => clock.advance(1000).then(check),
  };
});
