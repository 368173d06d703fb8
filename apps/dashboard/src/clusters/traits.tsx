import type { ReactNode } from 'react';
import type { Cluster } from '#steering/rest';
import { Ago } from '../ui/time.js';

export function SimulatedTag({ simulated }: Cluster): ReactNode {
  return simulated && <span className="tag outlined">Simulated</span>;
}

export function Heartbeat({ lastHeartbeatAt }: Cluster): ReactNode {
  return lastHeartbeatAt ? <Ago at={lastHeartbeatAt} /> : 'None seen';
}

export function Labels({ labels = {} }: Cluster): ReactNode {
  return (
    <ul className="inline">
      {Object.entries(labels).map(([key, value]) => (
        <li key={key} className="tag">
          {key}=<b>{value}</b>
        </li>
      ))}
    </ul>
  );
}
