import { Inject, Injectable } from '@nestjs/common';
import { compareNames, KINDS, nestingProblem } from '#api';
import type { ReplicaTransport } from '#engine';
import type { AutomationDef, AutomationRun, KubeObject, PolicyAutomation, Resource } from '#api';
import { isAlreadyExists, KubeClient, KubeError } from '#kube';
import { HubCache } from '../cache/hub-cache.js';
import { OutboundError } from '../outbound/errors.js';
import { ansibleJob, violationOf } from './ansible-job.js';
import { Subjects, type Subject } from './subjects.js';
import { TRANSPORT } from '../transport/transport.module.js';

const DEFAULT_VIOLATIONS_LIMIT = 1000;
/** With the names of 10,000 clusters beside them, a job still fits in etcd. */
const MAX_VIOLATIONS_BYTES = 512 * 1024;
const READS_AT_ONCE = 16;

const OPENSHIFT_DNS: Resource = {
  apiVersion: 'config.openshift.io/v1',
  kind: 'DNS',
  plural: 'dnses',
  namespaced: false,
};

/** Creates the AnsibleJob of a run. Ansible's own operator takes it from there. */
@Injectable()
export class JobLauncher {
  constructor(
    private readonly client: KubeClient,
    private readonly cache: HubCache,
    @Inject(TRANSPORT) private readonly replicas: ReplicaTransport,
    private readonly subjects: Subjects,
  ) {}

  async launch(
    automation: PolicyAutomation,
    definition: AutomationDef,
    { run, subject }: { run: AutomationRun; subject: Subject },
    signal: AbortSignal,
  ): Promise<void> {
    const tooDeep = nestingProblem(automation);
    if (tooDeep) throw new OutboundError(`the automation ${tooDeep}`);
    const clusters = this.subjects.clustersOf(run.clusters);
    const limit = (definition.policyViolationsLimit ?? DEFAULT_VIOLATIONS_LIMIT) || Infinity;
    const job = ansibleJob(automation, definition, run, {
      target_clusters: clusters,
      policy_name: subject.name,
      policy_namespace: subject.namespace,
      policy_sets: this.#setsOf(subject),
      hub_cluster: await this.#baseDomain(signal),
      policy_violations: await this.#violations(subject, clusters.slice(0, limit), signal),
    });
    try {
      await this.client.withoutReplies().create(KINDS.AnsibleJob, job, { signal });
    } catch (error) {
      if (isAlreadyExists(error)) return;
      throw error instanceof KubeError
        ? new OutboundError(`cannot create the AnsibleJob: ${whyNot(error)}`)
        : error;
    }
  }

  #setsOf(subject: Subject): string[] {
    if (subject.kind === 'PolicySet') return [subject.name];
    if (subject.kind === 'PolicySelector') return [];
    const placements = this.cache.policies.get(subject)?.status?.placement ?? [];
    return [...new Set(placements.flatMap(({ policySet }) => policySet ?? []))].sort(compareNames);
  }

  /** Empty unless the hub runs on OpenShift and may read it. */
  async #baseDomain(signal: AbortSignal): Promise<string> {
    try {
      const dns = await this.client.get<KubeObject & { spec?: { baseDomain?: string } }>(
        OPENSHIFT_DNS,
        { name: 'cluster' },
        { signal },
      );
      return dns?.spec?.baseDomain ?? '';
    } catch (error) {
      if (error instanceof KubeError && !error.transient) return '';
      throw error;
    }
  }

  async #violations(
    { policies }: Subject,
    clusters: readonly string[],
    signal: AbortSignal,
  ): Promise<Record<string, object>> {
    const read = async (cluster: string): Promise<[string, object]> => {
      const replicas = [];
      for (const policy of policies.filter((each) => this.replicas.of(each).has(cluster))) {
        replicas.push(await this.replicas.read(policy, cluster, signal));
      }
      return [cluster, violationOf(replicas.filter((replica) => replica !== undefined))];
    };
    const entries: [string, object][] = [];
    let bytes = 0;
    for (let at = 0; at < clusters.length && bytes <= MAX_VIOLATIONS_BYTES; at += READS_AT_ONCE) {
      for (const entry of await Promise.all(clusters.slice(at, at + READS_AT_ONCE).map(read))) {
        bytes += Buffer.byteLength(JSON.stringify(entry));
        if (bytes <= MAX_VIOLATIONS_BYTES) entries.push(entry);
      }
    }
    return Object.fromEntries(entries);
  }
}

function whyNot({ reason, message }: KubeError): string {
  return reason === 'NotServed'
    ? "the kind is not served; install Ansible's resource operator"
    : message.slice(0, 500);
}
