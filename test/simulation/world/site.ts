import { MemoryCluster } from '#agent/stand-ins';
import { KINDS, type Policy } from '#api';
import { KubeError } from '#kube';
import { object } from '../../support/builders.js';
import { SECRET, type AgentKind, type ClusterSetup, type Setup } from '../setup.js';
import { CurrentAgent } from './current-agent.js';
import { CONSTRAINT_TEMPLATE, CONSTRAINT_TEMPLATE_CRD, HEALTH, labelsOf, onCluster } from './manifests.js';
import { FirstReleaseAgent, ScriptedAgent } from './older-agents.js';
import { Workloads } from './workloads.js';
import type { World } from './world.js';

export interface SiteAgent {
  /** With nothing in memory. */
  start(): void;
  kill(): void;
  setCut(cut: boolean): void;
  /** A replica has changed, or is gone. */
  hear(name: string, replica: Policy | undefined): void;
}

const AGENTS = { current: CurrentAgent, '0.1.0': FirstReleaseAgent, scripted: ScriptedAgent };
const WRITES = new Set(['create', 'update', 'dry-run', 'delete']);

/** One managed cluster: its API server and its agent. */
export class Site {
  readonly name: string;
  readonly kind: AgentKind;
  readonly api: MemoryCluster;
  readonly agent: SiteAgent;
  readonly workloads: Workloads;
  /** What its ManagedCluster should say. */
  labels: Record<string, string>;
  reachable = true;
  /** An admission rule refuses the agent's writes to ConfigMaps. */
  forbids = false;

  constructor(
    readonly world: World,
    cluster: ClusterSetup,
  ) {
    this.name = cluster.name;
    this.kind = cluster.agent;
    this.labels = labelsOf(cluster);
    this.api = newCluster(`${cluster.name}@${world.store.version}`, world.setup, world);
    this.api.intercept = ({ verb, kind }) => {
      if (this.forbids && kind === 'ConfigMap' && WRITES.has(verb))
        throw new KubeError(`${verb} is forbidden here`, 403, 'Forbidden');
    };
    this.workloads = new Workloads(this.api, world.clock);
    this.agent = new AGENTS[cluster.agent](this);
  }
}

export function newCluster(name: string, { probed, content }: Setup, { clock }: World): MemoryCluster {
  const api = new MemoryCluster(name);
  api.put(object(KINDS.Namespace, 'apps'));
  if (probed) api.put(onCluster(HEALTH));
  if (content === 'secret') api.put(object(KINDS.Secret, 'apps/token', { data: { value: btoa(SECRET) } }));
  if (content !== 'ConstraintTemplate') return api;

  api.put(CONSTRAINT_TEMPLATE_CRD);
  // Gatekeeper's part.
  api.listen((event) => {
    if (event?.object.kind !== CONSTRAINT_TEMPLATE.kind) return;
    clock.after(0, () => {
      const { metadata } = api.get(CONSTRAINT_TEMPLATE, event.object.metadata) ?? {};
      const status = { created: true, observedGeneration: metadata?.generation };
      if (metadata) api.setStatus(CONSTRAINT_TEMPLATE, metadata, status);
    });
  });
  return api;
}
