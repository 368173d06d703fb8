export { Agent, type AgentPorts } from '../agent.js';
export type { HubEvent, HubLink, Offer } from '../hub/link.js';
export { MemoryCluster, type ClusterRequest } from './memory-cluster.js';
export { MemoryHub, MemoryLink } from './memory-hub.js';
export { memoryPort } from './memory-port.js';
export { StandInAgent, type StandInOptions } from './stand-in-agent.js';
export { deploymentOf, runDeployment, type PodState } from './memory-workloads.js';
