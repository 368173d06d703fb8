import './fleet.css';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Fleet } from '#steering/rest';
import { PAGE_SIZE, usePolled } from '../hub/queries.js';
import { keyOf } from '../hub/reducers.js';
import { withQuery } from '../links.js';
import { Search, Select } from '../ui/controls.js';
import { PageHeader } from '../ui/page-header.js';
import { useSettled } from '../ui/settled.js';
import { Answer, Empty, Notice } from '../ui/states.js';
import { pageNumber, useFleetAddress, type FleetAddress, type Move } from './fleet-address.js';
import { FleetCounts } from './fleet-counts.js';
import { FleetExport } from './fleet-export.js';
import { FleetTable } from './fleet-table.js';
import { PolicyMatrix } from './policy-matrix.js';
import { Stepper } from './stepper.js';

const VIEWS = { '': 'List', policies: 'By policy' };

export function FleetPage(): ReactNode {
  const [address, move] = useFleetAddress();
  const { search, selector, policy, state, page } = address;
  const filters = { search: useSettled(search.trim()), labelSelector: selector, policy, state };
  const query = usePolled<Fleet>(
    withQuery('/fleet', { ...filters, limit: PAGE_SIZE, page: pageNumber(page) }),
  );
  const policies = query.data?.policies.map(keyOf).sort() ?? [];
  return (
    <>
      <PageHeader title="Clusters">
        <FleetExport filters={filters} disabled={query.isError || !query.data?.total} />
      </PageHeader>
      <div className="toolbar">
        <Search label="Search clusters" value={search} onChange={(search) => move({ search })} />
        <SelectorField value={selector} onChange={(selector) => move({ selector })} />
        <Select
          label="Policy"
          all="All policies"
          options={policies.map((value) => ({ value }))}
          value={policy}
          onChange={(policy) => move({ policy })}
        />
        <div className="segments" role="group" aria-label="View">
          {Object.entries(VIEWS).map(([view, label]) => (
            <button key={view} aria-pressed={view === viewIn(address)} onClick={() => move({ view })}>
              {label}
            </button>
          ))}
        </div>
      </div>
      <Answer to={query} what="clusters">
        {(fleet) => <Clusters fleet={fleet} address={address} move={move} />}
      </Answer>
    </>
  );
}

function viewIn({ view }: FleetAddress): keyof typeof VIEWS {
  return view === 'policies' ? view : '';
}

function Clusters({ fleet, address, move }: { fleet: Fleet; address: FleetAddress; move: Move }): ReactNode {
  const { search, selector, policy, state } = address;
  if (fleet.total === 0 && !(search || selector || policy || state)) {
    return (
      <Empty icon="layers" title="No cluster has joined this hub">
        <code>tranche join</code> adds one.
      </Empty>
    );
  }
  return (
    <>
      <FleetCounts counts={fleet.counts} chosen={state} onChoose={(state) => move({ state })} />
      {fleet.partial && (
        <Notice tone="idle" icon="lock">
          Compliance and health cover only the namespaces in which you may list <code>policyrollouts</code>.
        </Notice>
      )}
      {fleet.total === 0 ? (
        <Empty icon="search" title="No cluster matches">
          <Link href={withQuery('/clusters', { view: viewIn(address) })}>Clear the filters</Link>
        </Empty>
      ) : (
        <>
          <div className="toolbar">
            <span className="muted">Worst first</span>
            <Stepper
              what="clusters"
              page={fleet.page}
              size={PAGE_SIZE}
              total={fleet.total}
              onChange={(page) => move({ page })}
            />
          </div>
          {viewIn(address) ? (
            <PolicyMatrix fleet={fleet} address={address} move={move} />
          ) : (
            <FleetTable fleet={fleet} />
          )}
        </>
      )}
    </>
  );
}

/** Half a selector is no selector, so it applies on Enter, or when the field is left or emptied. */
function SelectorField({ value, onChange }: { value: string; onChange: (value: string) => void }): ReactNode {
  const [draft, setDraft] = useState<string>();
  const apply = (text = draft): void => {
    setDraft(undefined);
    if (text !== undefined && text.trim() !== value) onChange(text.trim());
  };
  return (
    <input
      className="selector"
      type="search"
      aria-label="Label selector"
      placeholder="Labels, such as tier=web"
      maxLength={4096}
      spellCheck={false}
      autoCapitalize="off"
      value={draft ?? value}
      onChange={({ target }) => (target.value ? setDraft(target.value) : apply(''))}
      onKeyDown={({ key }) => key === 'Enter' && apply()}
      onBlur={() => apply()}
    />
  );
}
