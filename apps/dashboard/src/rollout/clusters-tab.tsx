import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RolloutCluster, RolloutDetail } from '#steering/rest';
import { rolloutPath } from '../hub/client.js';
import { usePaged } from '../hub/queries.js';
import type { RolloutState } from '../hub/reducers.js';
import { clusterLink, useUrlState } from '../links.js';
import { SkipButton } from '../orders/order-buttons.js';
import { Badge } from '../ui/badge.js';
import { ClusterTable } from '../ui/cluster-table.js';
import { Pager, Search, Select } from '../ui/controls.js';
import { aged, clusterLooks, COMPLIANCE_LOOKS, HEALTH_LOOKS, type Look } from '../ui/looks.js';
import { Ago, Countdown, Message } from '../ui/time.js';
import { explainVerdicts } from './verdicts.js';

const optionsOf = (looks: Record<string, Look>): { value: string; label: string }[] =>
  Object.entries(looks).map(([value, { label }]) => ({ value, label }));

const COLUMNS = ['Cluster', 'Wave', 'Status', 'Compliance', 'Health', 'Timing', 'Message'];

export function ClustersTab({ rollout }: RolloutState): ReactNode {
  const [search, setSearch] = useUrlState('search');
  const [wave, setWave] = useUrlState('wave');
  const [status, setStatus] = useUrlState('status');
  const [compliant, setCompliant] = useUrlState('compliant');
  const [health, setHealth] = useUrlState('health');
  const filters = { search: search.trim().toLowerCase(), wave, rolloutStatus: status, compliant, health };
  const paged = usePaged<RolloutCluster>(`${rolloutPath(rollout)}/clusters`, filters);
  const waves = rollout.waves.map(({ name }) => ({ value: name }));
  return (
    <>
      <div className="toolbar">
        <Search label="Search clusters" value={search} onChange={setSearch} />
        <Select label="Wave" all="All waves" options={waves} value={wave} onChange={setWave} />
        <Select
          label="Status"
          all="Any status"
          options={optionsOf(clusterLooks(rollout))}
          value={status}
          onChange={setStatus}
        />
        <Select
          label="Compliance"
          all="Any compliance"
          options={optionsOf(COMPLIANCE_LOOKS)}
          value={compliant}
          onChange={setCompliant}
        />
        {(rollout.health || health) && (
          <Select
            label="Health"
            all="Any health"
            options={optionsOf(HEALTH_LOOKS)}
            value={health}
            onChange={setHealth}
          />
        )}
        <Pager paged={paged} />
      </div>
      <ClusterTable paged={paged} columns={COLUMNS} none="No cluster matches">
        {(cluster) => <Cells rollout={rollout} cluster={cluster} />}
      </ClusterTable>
    </>
  );
}

function Cells({ rollout, cluster }: { rollout: RolloutDetail; cluster: RolloutCluster }): ReactNode {
  const explanation = explainVerdicts(cluster);
  return (
    <>
      <th scope="row">
        <Link href={clusterLink(cluster.name)}>{cluster.name}</Link>
      </th>
      <td>{cluster.wave}</td>
      <td>
        <Badge look={clusterLooks(rollout)[cluster.rolloutStatus]} quiet />{' '}
        <SkipButton rollout={rollout} cluster={cluster} />
      </td>
      <td className={cluster.rolloutStatus === 'Succeeded' && explanation ? undefined : 'subdued'}>
        <Badge look={aged(COMPLIANCE_LOOKS[cluster.compliant ?? 'Unknown'], cluster.old)} quiet />
      </td>
      <td className="subdued">
        {cluster.health && <Badge look={aged(HEALTH_LOOKS[cluster.health], cluster.old)} quiet />}
      </td>
      <td className="muted">
        <Timing {...cluster} />
      </td>
      <td className="muted prose">
        {explanation && (
          <p>
            <b>{explanation}</b>
          </p>
        )}
        {cluster.message && <Message text={cluster.message} />}
      </td>
    </>
  );
}

function Timing({ rolloutStatus, passed, soakEndsAt, deadlineAt, releasedAt }: RolloutCluster): ReactNode {
  if (rolloutStatus === 'Succeeded' && !passed && soakEndsAt)
    return (
      <>
        Soak ends <Countdown to={soakEndsAt} />
      </>
    );
  if (rolloutStatus === 'Progressing' && deadlineAt)
    return (
      <>
        Deadline <Countdown to={deadlineAt} />
      </>
    );
  return (
    releasedAt && (
      <>
        Released <Ago at={releasedAt} />
      </>
    )
  );
}
