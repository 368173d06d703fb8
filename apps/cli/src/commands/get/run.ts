import { compareNames, parseReplicaName, type Policy } from '#api';
import { allItems } from '#kube';
import { isRowVersion, readAssignment } from '#protocol';
import { readReplica } from '#targeting';
import { connected } from '../../connection.js';
import { CliError } from '../../errors.js';
import { requireLabelName } from '../../label-name.js';
import { parseName } from '../../names.js';
import { print } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { statusCell, table, type Cell } from '../../table.js';

export interface GetOptions extends SteeringOptions {
  cluster?: string;
  allNamespaces?: boolean;
}

const HEADER = ['CLUSTER', 'POLICY', 'ORDER', 'REVISION', 'COMPLIANCE', 'TRANSPORT'];

export function run(policy: string | undefined, options: GetOptions): Promise<void> {
  const { cluster, allNamespaces } = options;
  const subject = policy === undefined ? undefined : parseName(policy);
  if (subject?.kind === 'PolicySet')
    throw new CliError('A PolicySet has no replicas. Name one of its policies.');
  if (subject && allNamespaces) throw new CliError('Give either a policy or --all-namespaces.');
  if (cluster !== undefined) requireLabelName('--cluster', cluster);
  return connected(options, async ({ replicas, namespace }) => {
    const policies = subject && [`${namespace}/${subject.name}`];
    const items = (await allItems(replicas.readAll({ cluster, policies })))
      .filter(({ metadata }) => allNamespaces || parseReplicaName(metadata.name)?.namespace === namespace)
      .map(({ metadata: { managedFields, ...metadata }, ...replica }) => ({ ...replica, metadata }))
      .sort(
        ({ metadata: a }, { metadata: b }) =>
          compareNames(a.namespace ?? '', b.namespace ?? '') || compareNames(a.name, b.name),
      );
    await print(options, { items }, () =>
      items.length > 0 ? table(HEADER, items.map(row)) : 'No replicas.',
    );
  });
}

function row(replica: Policy): Cell[] {
  const { cluster, policy, revision, compliant, version } = readReplica(replica, undefined, Date.now(), true);
  const { to } = readAssignment(replica).assignment.order;
  return [
    cluster,
    policy,
    to,
    revision.slice(0, 12),
    statusCell(compliant),
    isRowVersion(version) ? 'gateway' : 'kubernetes',
  ];
}
