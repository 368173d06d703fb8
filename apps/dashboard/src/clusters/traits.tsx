import type { ReactNode } from 'react';
import type { Cluster } from '#steering/rest';
import { Ago } from '../ui/time.js';

export function SimulatedTag({ simulated }: Cluster): ReactNode {
  return simulated && <span className="tag outlined">Simulated</span>;
}

export function Heartbeat({ lastHeartbeatAt, agent }: Cluster): ReactNode {
  if (lastHeartbeatAt) return <Ago at={lastHeartbeatAt} />;
  return agent?.kind === 'OCM' ? 'Sends none' : 'None yet';
}

export function agentName({ agent }: Cluster): string {
  return agent?.kind === 'OCM' ? "OCM's agent" : agent?.version || 'Not known';
}

export function Label({ label: [key, value] }: { label: [string, string] }): ReactNode {
  return (
    <>
      {key}=<b>{value}</b>
    </>
  );
}
