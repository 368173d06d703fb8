import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RolloutCluster } from '#steering/rest';
import { rolloutPath } from '../hub/client.js';
import { usePaged } from '../hub/queries.js';
import type { RolloutState } from '../hub/reducers.js';
import { clusterLink, useUrlState } from '../links.js';
import { Badge } from '../ui/badge.js';
import { ClusterTable } from '../ui/cluster-table.js';
import { Pager, Search, Select } from '../ui/controls.js';
import { CLUSTER_LOOKS, COMPLIANCE_LOOKS, HEALTH_LOOKS } from '../ui/looks.js';
import { Ago, Countdown } from '../ui/time.js';

const STATUSES = Object.entries(CLUSTER_LOOKS).map(([value, { label }]) => ({ value, label }));

const COLUMNS = ['Cluster', 'Wave', 'Status', 'Compliance', 'Health', 'Timing', 'Message'];

export function ClustersTab({ rollout }: RolloutState): ReactNode {
  const [search, setSearch] = useUrlState('search');
  const [wave, setWave] = useUrlState('wave');
  const [status, setStatus] = useUrlState('status');
  const filters = { search: search.trim().toLowerCase(), wave, rolloutStatus: status };
  const paged = usePaged<RolloutCluster>(`${rolloutPath(rollout)}/clusters`, filters);
  const waves = rollout.waves.map(({ name }) => ({ value: name }));
  return (
    <>
      <div className="toolbar">
        <Search label="Search clusters" value={search} onChange={setSearch} />
        <Select label="Wave" all="All waves" options={waves} value={wave} onChange={setWave} />
        <Select label="Status" all="Any status" options={STATUSES} value={status} onChange={setStatus} />
        <Pager paged={paged} />
      </div>
      <ClusterTable paged={paged} columns={COLUMNS} none="No cluster matches">
        {(cluster) => <Cells cluster={cluster} />}
      </ClusterTable>
    </>
  );
}

function Cells({ cluster }: { cluster: RolloutCluster }): ReactNode {
  return (
    <>
      <th scope="row">
        <Link href={clusterLink(cluster.name)}>{cluster.name}</Link>
      </th>
      <td>{cluster.wave}</td>
      <td>
        <Badge look={CLUSTER_LOOKS[cluster.rolloutStatus]} quiet />
      </td>
      <td className="subdued">
        <Badge look={COMPLIANCE_LOOKS[cluster.compliant ?? 'Unknown']} quiet />
      </td>
      <td className="subdued">{cluster.health && <Badge look={HEALTH_LOOKS[cluster.health]} quiet />}</td>
      <td className="muted">
        <Timing {...cluster} />
      </td>
      <td className="muted prose">{cluster.message}</td>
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
