export { directCluster } from './cluster/direct.js';
export { runAgent, type AgentOptions } from './run-agent.js';
