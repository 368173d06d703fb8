import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Cluster } from '#steering/rest';
import { usePaged } from '../hub/queries.js';
import { clusterLink, useUrlState } from '../links.js';
import { Badge } from '../ui/badge.js';
import { ClusterTable } from '../ui/cluster-table.js';
import { Pager, Search } from '../ui/controls.js';
import { AVAILABILITY_LOOKS } from '../ui/looks.js';
import { PageHeader } from '../ui/page-header.js';
import { Heartbeat, Labels, SimulatedTag } from './traits.js';

const COLUMNS = ['Cluster', 'Status', 'Heartbeat', 'Labels'];

export function FleetPage(): ReactNode {
  const [search, setSearch] = useUrlState('search');
  const paged = usePaged<Cluster>('/clusters', { search: search.trim().toLowerCase() });
  const none = search ? 'No cluster matches' : 'No cluster has joined this hub';
  return (
    <>
      <PageHeader title="Clusters" />
      <div className="toolbar">
        <Search label="Search clusters" value={search} onChange={setSearch} />
        <Pager paged={paged} />
      </div>
      <ClusterTable paged={paged} columns={COLUMNS} none={none}>
        {(cluster) => <Cells cluster={cluster} />}
      </ClusterTable>
    </>
  );
}

function Cells({ cluster }: { cluster: Cluster }): ReactNode {
  return (
    <>
      <th scope="row">
        <Link href={clusterLink(cluster.name)}>{cluster.name}</Link> <SimulatedTag {...cluster} />
      </th>
      <td>
        <Badge look={AVAILABILITY_LOOKS[cluster.available]} quiet />
      </td>
      <td className="muted">
        <Heartbeat {...cluster} />
      </td>
      <td className="prose wide">
        <Labels {...cluster} />
      </td>
    </>
  );
}
