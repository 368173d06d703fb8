import { KINDS, parseDurationMs } from '#api';
import { objectKey, type KubeClient } from '#kube';
import { kindsKeptByAddOns } from '../../beside-ocm.js';
import { connected } from '../../connection.js';
import { CliError } from '../../errors.js';
import { requireLabelName } from '../../label-name.js';
import type { ConnectionOptions } from '../../options.js';
import { survey, type Site } from './site.js';
import { listSteps, say, takeSteps } from './steps.js';
import { takeOverSteps } from './take-over.js';
import { AGENT_SELECTOR, refusePruning, wayBackSteps } from './way-back.js';

export interface AdoptFlags extends ConnectionOptions {
  clusterKubeconfig?: string;
  clusterContext?: string;
  back?: boolean;
  dryRun?: boolean;
  timeout: string;
}

export async function run(name: string, flags: AdoptFlags): Promise<void> {
  const { clusterKubeconfig, clusterContext, back, dryRun } = flags;
  requireLabelName("a cluster's name", name);
  const timeoutMs = parseDurationMs(flags.timeout) ?? -1;
  if (timeoutMs < 0) throw new CliError(`--timeout must be a duration such as 10m, not "${flags.timeout}"`);
  if (!clusterKubeconfig && !clusterContext)
    throw new CliError('say how to reach the cluster, with --cluster-context or --cluster-kubeconfig');

  const target = { kubeconfig: clusterKubeconfig ?? flags.kubeconfig, context: clusterContext };
  await connected(flags, ({ client: hub }) =>
    connected(target, async ({ client: cluster }) => {
      const site = await survey(name, hub, cluster);
      if (back) await refusePruning(site);
      await (back ? refuseTwoAgents(site) : refuseHubThatDropsReports(site));
      const steps = back ? wayBackSteps(site) : takeOverSteps(site);
      await (dryRun ? listSteps(steps) : takeSteps(steps, timeoutMs));
    }),
  );
  if (dryRun) say('Nothing was changed.');
  else if (back)
    say(
      `OCM's add-ons have ${name} again. Revoke the agent's credential with: tranche unjoin ${name} --revoke-only`,
    );
  else
    say(
      `Nothing repairs drift on ${name} until Tranche's agent runs. Next, run tranche join ${name}, and install the agent's chart.`,
    );
}

async function refuseTwoAgents({ name, cluster }: Site): Promise<void> {
  const [agent] = await cluster.list(KINDS.Deployment, { labelSelector: AGENT_SELECTOR, metadataOnly: true });
  if (!agent) return;
  throw new CliError(
    `${name} still has Deployment ${objectKey(agent.metadata)}. First run there: helm uninstall tranche-agent -n ${agent.metadata.namespace}`,
  );
}

async function refuseHubThatDropsReports({ hub, cluster }: Site): Promise<void> {
  if (!(await kindsKeptByAddOns(hub)).includes(KINDS.Policy.kind)) return;
  if ((await identityOf(hub)) === (await identityOf(cluster))) return;
  throw new CliError(
    "the hub manages itself, so OCM's add-on keeps its own Policy CRD there, which drops the reports of Tranche's agent. Adopt the hub's own cluster first",
  );
}

async function identityOf(client: KubeClient): Promise<string | undefined> {
  return (await client.get(KINDS.Namespace, { name: 'kube-system' }))?.metadata.uid;
}
