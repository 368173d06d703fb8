import './rollouts.css';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Rollout } from '#steering/rest';
import { useLive } from '../hub/live.js';
import { keyOf, reduceRollouts } from '../hub/reducers.js';
import { useUrlState } from '../links.js';
import { Search, Select } from '../ui/controls.js';
import { number } from '../ui/format.js';
import { Liveness, PageHeader } from '../ui/page-header.js';
import { Empty, Failure, Loading } from '../ui/states.js';
import { arrange, matchesSearch, STATES } from './arrange.js';
import { RolloutRow } from './rollout-row.js';

export function RolloutsPage(): ReactNode {
  const live = useLive('/events', reduceRollouts);
  const { data, error } = live;
  return (
    <>
      <PageHeader title="Rollouts" tags={<Liveness live={live} />} />
      {data ? <Rollouts all={data} /> : error ? <Failure error={error} /> : <Loading what="rollouts" />}
    </>
  );
}

function Rollouts({ all }: { all: Rollout[] }): ReactNode {
  const [search, setSearch] = useUrlState('search');
  const [namespace, setNamespace] = useUrlState('namespace');
  const [state, setState] = useUrlState('state');
  if (all.length === 0) {
    return (
      <Empty icon="layers" title="No rollouts to show">
        Every Policy on the hub gets one. You see those in the namespaces where you may list{' '}
        <code>policyrollouts</code>.
      </Empty>
    );
  }
  const namespaces = [...new Set(all.map((rollout) => rollout.namespace))].sort();
  const found = all.filter(
    (each) => (!namespace || each.namespace === namespace) && matchesSearch(each, search),
  );
  const sections = arrange(found.filter(STATES[state]?.matches ?? (() => true)));
  return (
    <>
      <div className="toolbar">
        <Search label="Search rollouts" value={search} onChange={setSearch} />
        <Select
          label="Namespace"
          all="All namespaces"
          options={namespaces.map((value) => ({ value }))}
          value={namespace}
          onChange={setNamespace}
        />
        <div className="segments" role="group" aria-label="State">
          {Object.entries(STATES).map(([value, { label, matches }]) => (
            <button key={value} aria-pressed={value === state} onClick={() => setState(value)}>
              {label} <span className="count">{number(found.filter(matches).length)}</span>
            </button>
          ))}
        </div>
      </div>
      {sections.length === 0 && (
        <Empty icon="search" title="No rollout matches">
          <Link href="/">Clear the filters</Link>
        </Empty>
      )}
      {sections.map(({ title, rollouts }) => (
        <section key={title} aria-label={title}>
          <h2 className="section-title">
            {title} <span className="count">{number(rollouts.length)}</span>
          </h2>
          <ul className="card rows">
            {rollouts.map((rollout) => (
              <RolloutRow key={keyOf(rollout)} rollout={rollout} />
            ))}
          </ul>
        </section>
      ))}
    </>
  );
}
