import { MemoryCluster } from '#agent/stand-ins';
import { KINDS } from '#api';
import { KubeError } from '#kube';
import { object } from '../../support/builders.js';
import { SECRET, type AgentKind, type ClusterSetup } from '../setup.js';
import { CurrentAgent } from './current-agent.js';
import { CONSTRAINT_TEMPLATE, CONSTRAINT_TEMPLATE_CRD, HEALTH, labelsOf, onCluster } from './manifests.js';
import { OcmAgent } from './ocm-agent.js';
import { FirstReleaseAgent, ScriptedAgent } from './older-agents.js';
import type { Host, SiteAgent } from './site-agent.js';
import type { Stage } from './stage.js';
import { Workloads } from './workloads.js';

const AGENTS = { current: CurrentAgent, '0.1.0': FirstReleaseAgent, scripted: ScriptedAgent, ocm: OcmAgent };
const WRITES = new Set(['create', 'update', 'dry-run', 'delete']);

/** One managed cluster: its API server and its agent. */
export class Site implements Host {
  readonly name: string;
  readonly kind: AgentKind;
  readonly api: MemoryCluster;
  readonly agent: SiteAgent;
  readonly workloads: Workloads;
  /** What its ManagedCluster should say. */
  labels: Record<string, string>;
  reachable = true;
  usesGateway: boolean;
  /** An admission rule refuses the agent's writes to ConfigMaps. */
  forbids = false;

  constructor(
    readonly stage: Stage,
    cluster: ClusterSetup,
  ) {
    this.name = cluster.name;
    this.kind = cluster.agent;
    this.usesGateway = cluster.usesGateway ?? false;
    this.labels = labelsOf(cluster);
    this.api = newCluster(`${cluster.name}@${stage.store.version}`, stage);
    this.api.intercept = ({ verb, kind }) => {
      if (this.forbids && kind === 'ConfigMap' && WRITES.has(verb))
        throw new KubeError(`${verb} is forbidden here`, 403, 'Forbidden');
    };
    this.workloads = new Workloads(this.api, stage.clock);
    this.agent = new AGENTS[cluster.agent](this);
  }
}

export function newCluster(name: string, { setup, clock }: Stage): MemoryCluster {
  const { probed, content } = setup;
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
