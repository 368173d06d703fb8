import './clusters.css';
import type { ReactNode } from 'react';
import type { ClusterDetail } from '#steering/rest';
import { usePolled } from '../hub/queries.js';
import { keyOf } from '../hub/reducers.js';
import { Badge } from '../ui/badge.js';
import { duration, number } from '../ui/format.js';
import { AVAILABILITY_LOOKS } from '../ui/looks.js';
import { PageHeader } from '../ui/page-header.js';
import { Answer, Empty } from '../ui/states.js';
import { PolicyCard } from './policy-card.js';
import { Heartbeat, Labels, SimulatedTag } from './traits.js';
import { worstFirst } from './worst-first.js';

const TRAIL = [{ label: 'Clusters', href: '/clusters' }];

export function ClusterPage({ name }: { name: string }): ReactNode {
  const query = usePolled<ClusterDetail>(`/clusters/${encodeURIComponent(name)}`);
  const tags = query.data && (
    <>
      <Badge look={AVAILABILITY_LOOKS[query.data.available]} />
      <SimulatedTag {...query.data} />
    </>
  );
  return (
    <>
      <PageHeader title={name} trail={TRAIL} tags={tags} />
      <Answer to={query} what="the cluster">
        {(cluster) => (
          <>
            <Vitals cluster={cluster} />
            {cluster.policies.length === 0 && (
              <Empty icon="layers" title="No policies to show">
                None is placed here, or you may not read their rollouts.
              </Empty>
            )}
            {worstFirst(cluster.policies).map((policy) => (
              <PolicyCard key={keyOf(policy)} policy={policy} />
            ))}
          </>
        )}
      </Answer>
    </>
  );
}

function Vitals({ cluster }: { cluster: ClusterDetail }): ReactNode {
  const { policies, leaseDurationSeconds, kubernetesVersion, labels = {} } = cluster;
  const compliant = policies.filter((policy) => policy.compliant === 'Compliant').length;
  const vitals = {
    'Last heartbeat': <Heartbeat {...cluster} />,
    'Expected every': duration(leaseDurationSeconds * 1000),
    'Compliant policies': `${number(compliant)} of ${number(policies.length)}`,
    ...(kubernetesVersion && { Kubernetes: kubernetesVersion }),
  };
  return (
    <section className="card vitals" aria-label="Cluster">
      <dl>
        {Object.entries(vitals).map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {Object.keys(labels).length > 0 && <Labels {...cluster} />}
    </section>
  );
}
