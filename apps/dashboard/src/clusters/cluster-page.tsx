import './clusters.css';
import type { ReactNode } from 'react';
import type { ClusterDetail } from '#steering/rest';
import { isRefusal } from '../hub/errors.js';
import { usePolled } from '../hub/queries.js';
import { keyOf } from '../hub/reducers.js';
import { withQuery } from '../links.js';
import { Badge } from '../ui/badge.js';
import { number } from '../ui/format.js';
import { LinkIfAllowed } from '../ui/link.js';
import { PageHeader } from '../ui/page-header.js';
import { Answer, Empty, Notice } from '../ui/states.js';
import { STATE_LOOKS } from './looks.js';
import { PolicyCard } from './policy-card.js';
import { agentName, Heartbeat, Label, SimulatedTag } from './traits.js';
import { worstFirst } from './worst-first.js';

const TRAIL = [{ label: 'Clusters', href: '/clusters' }];

const OLD = 'Every verdict below is old: it is the last that the cluster sent.';

const EXPLANATIONS: Record<Exclude<ClusterDetail['state'], 'Available'>, string> = {
  Overdue: 'Its heartbeat is overdue. After five missed renewals it becomes unreachable. Check its agent.',
  Unreachable: `Its agent has stopped renewing its lease. ${OLD}`,
  Unavailable: `Its agent reports that the cluster's API server does not answer. ${OLD}`,
  NotAccepted: 'The hub does not accept this cluster. To accept it, set spec.hubAcceptsClient to true.',
  NotJoined: 'It is accepted, but no agent has reported for it yet. Install the agent, or read its log.',
  Deleting: `Its ManagedCluster is deleted, and only a finalizer keeps it. ${OLD}`,
};

type Props = { cluster: ClusterDetail };

export function ClusterPage({ name }: { name: string }): ReactNode {
  const query = usePolled<ClusterDetail>(`/clusters/${encodeURIComponent(name)}`);
  // The query keeps its last answer after the cluster has gone.
  const known = isRefusal(query.error) ? undefined : query.data;
  const tags = known && (
    <>
      <Badge look={STATE_LOOKS[known.state]} />
      <SimulatedTag {...known} />
    </>
  );
  return (
    <>
      <PageHeader title={name} trail={TRAIL} tags={tags} />
      <Answer to={query} what="the cluster">
        {(cluster) => (
          <>
            <Warnings cluster={cluster} />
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

function Warnings({ cluster: { state, agent } }: Props): ReactNode {
  return (
    <>
      {state !== 'Available' && (
        <Notice tone={STATE_LOOKS[state].tone} icon={STATE_LOOKS[state].icon}>
          {EXPLANATIONS[state]}
        </Notice>
      )}
      {agent?.kind === 'OCM' && <Notice tone="idle">It runs OCM's agent: {agent.lacks.join('; ')}.</Notice>}
      {agent?.kind === 'Tranche' && agent.lacks.length > 0 && (
        <Notice tone="warn">Upgrade its agent: {agent.lacks.join('; ')}.</Notice>
      )}
    </>
  );
}

function Vitals({ cluster }: Props): ReactNode {
  const { policies, leaseDurationSeconds, heartbeatClock, kubernetesVersion, labels = {} } = cluster;
  const compliant = policies.filter((policy) => policy.compliant === 'Compliant').length;
  const needing = policies.filter(({ waitsFor }) => waitsFor?.needsPerson).length;
  const clock = heartbeatClock === 'Cluster' ? ", by the cluster's clock" : '';
  const vitals: [label: string, value: ReactNode, note?: string | false][] = [
    [
      'Compliant policies',
      `${number(compliant)} of ${number(policies.length)}`,
      policies.some(({ old }) => old) && 'Old: as it last reported',
    ],
    ['Policies that need a person', needing > 0 && number(needing)],
    [
      'Last heartbeat',
      <Heartbeat key="heartbeat" {...cluster} />,
      heartbeatClock && `Due every ${number(leaseDurationSeconds)} s${clock}`,
    ],
    ['Agent', agentName(cluster)],
    ['Kubernetes', kubernetesVersion],
  ];
  return (
    <section className="card vitals" aria-label="Cluster">
      <dl>
        {vitals.map(
          ([label, value, note]) =>
            value && (
              <div key={label}>
                <dt>{label}</dt>
                <dd>{value}</dd>
                {note && <dd className="note">{note}</dd>}
              </div>
            ),
        )}
      </dl>
      {Object.keys(labels).length > 0 && (
        <ul className="inline" aria-label="Labels">
          {Object.entries(labels).map((label) => (
            <li key={label[0]} className="tag">
              <LinkIfAllowed href={withQuery('/clusters', { selector: label.join('=') })}>
                <Label label={label} />
              </LinkIfAllowed>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
