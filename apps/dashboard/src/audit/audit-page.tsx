import { useMutation } from '@tanstack/react-query';
import { useDeferredValue, useMemo, type ReactNode } from 'react';
import { searchEntries } from '#steering/audit-entries';
import { holdsIn } from '../allowed.js';
import { downloadCsv } from '../hub/download.js';
import { useRights } from '../hub/rights.js';
import { useUrlState, withQuery } from '../links.js';
import { Search, Select } from '../ui/controls.js';
import { counted } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { PageHeader } from '../ui/page-header.js';
import { Empty, Failure, Loading, Notice } from '../ui/states.js';
import { Clock } from '../ui/time.js';
import { Entries } from './entries.js';
import { useAuditTrail } from './trail.js';

const USUAL_PERIOD = '720h';
const PERIODS = [
  { value: '24h', label: 'Last 24 hours' },
  { value: '168h', label: 'Last 7 days' },
  { value: '2160h', label: 'Last 90 days' },
  { value: 'all', label: 'All that is kept' },
];
const ORDERS_ONLY = [{ value: 'orders', label: 'Orders only' }];

export function AuditPage(): ReactNode {
  const [search, setSearch] = useUrlState('search');
  const [namespace, setNamespace] = useUrlState('namespace');
  const [rollout, setRollout] = useUrlState('rollout');
  const [period, setPeriod] = useUrlState('since');
  const [kind, setKind] = useUrlState('only');
  const only = kind ? 'orders' : undefined;
  const route = namespace ? `/namespaces/${encodeURIComponent(namespace)}/history` : '/history';
  const scope = { since: period === 'all' ? undefined : period || USUAL_PERIOD, rollout };
  const trail = useAuditTrail(route, scope);
  const words = useDeferredValue(search);
  const found = useMemo(
    () => trail.entries && searchEntries(trail.entries, { search: words, only }),
    [trail.entries, words, only],
  );
  const { listAudit } = useRights();
  const namespaces = new Set([
    ...listAudit.namespaces,
    ...(trail.entries ?? []).map(({ audit }) => audit.namespace),
  ]);
  const saving = useMutation({
    mutationFn: () => downloadCsv(withQuery(route, { ...scope, search, only, format: 'csv' }), 'audit'),
  });
  return (
    <>
      <PageHeader title="Audit">
        <button
          className="button"
          disabled={!found?.length || saving.isPending}
          onClick={() => saving.mutate()}
        >
          <Icon name="down" />
          Export CSV
        </button>
      </PageHeader>
      {saving.error && <Notice tone="bad">Nothing was saved. {saving.error.message}</Notice>}
      <div className="toolbar">
        <Search label="Search people, policies, reasons" value={search} onChange={setSearch} />
        <Select label="Period" all="Last 30 days" options={PERIODS} value={period} onChange={setPeriod} />
        <Select
          label="Namespace"
          all="All namespaces"
          options={[...namespaces].sort().map((value) => ({ value }))}
          value={namespace}
          onChange={setNamespace}
        />
        {rollout && (
          <Select label="Rollout" all="All rollouts" options={[]} value={rollout} onChange={setRollout} />
        )}
        <Select
          label="Entries"
          all="Orders and events"
          options={ORDERS_ONLY}
          value={kind}
          onChange={setKind}
        />
      </div>
      {trail.error && <Failure error={trail.error} retry={trail.refresh} />}
      {!found && !trail.error && <Loading what="the audit records" />}
      {found && (
        <>
          <p className="muted" role="status">
            {counted(found.length, 'entry', 'entries')}, newest first, as read at <Clock at={trail.readAt} />.{' '}
            <button className="text-button" onClick={trail.refresh}>
              Refresh
            </button>
          </p>
          {trail.readOn && (
            <Notice tone="warn">
              There are more records than were read, so entries of any age may be missing. The export has them
              all.{' '}
              <button className="text-button" onClick={trail.readOn}>
                Read more
              </button>
            </Notice>
          )}
          {found.length > 0 ? (
            <Entries key={`${words} ${only}`} entries={found} deleted={trail.deleted} />
          ) : (
            <Empty icon="search" title="No entry matches">
              {!holdsIn(listAudit) && (
                <>
                  You see the records of the namespaces where you may list <code>rolloutrecords</code>.
                </>
              )}
            </Empty>
          )}
        </>
      )}
    </>
  );
}
