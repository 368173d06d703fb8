import './rollout.css';
import type { ReactNode } from 'react';
import { Link, Redirect } from 'wouter';
import { rolloutPath } from '../hub/client.js';
import { useLive } from '../hub/live.js';
import { reduceRollout, type RolloutState } from '../hub/reducers.js';
import { rolloutLink, withQuery, type RolloutName } from '../links.js';
import { OrderButtons, OrderNotes } from '../orders/order-buttons.js';
import { OrderDesk } from '../orders/order-desk.js';
import { Liveness, PageHeader } from '../ui/page-header.js';
import { Failure, Loading } from '../ui/states.js';
import { ChangesTab } from './changes-tab.js';
import { ClustersTab } from './clusters-tab.js';
import { DriftNote, Headline } from './headline.js';
import { HistoryTab } from './history-tab.js';
import { OverviewTab } from './overview-tab.js';
import { RevisionsTab } from './revisions-tab.js';

const TABS = [
  { path: '', label: 'Overview', View: OverviewTab },
  { path: 'clusters', label: 'Clusters', View: ClustersTab },
  { path: 'changes', label: 'Changes', View: ChangesTab },
  { path: 'revisions', label: 'Revisions', View: RevisionsTab },
  { path: 'history', label: 'History', View: HistoryTab },
];

export function RolloutPage({ target, tab = '' }: { target: RolloutName; tab?: string }): ReactNode {
  const live = useLive(`${rolloutPath(target)}/events`, reduceRollout);
  const { data, error } = live;
  const { namespace } = target;
  const trail = [
    { label: 'Rollouts', href: '/' },
    { label: namespace, href: withQuery('/', { namespace }) },
  ];
  if (data === undefined) {
    return (
      <>
        <PageHeader title={target.name.replace(/^policy(set)?-/, '')} trail={trail} />
        {error ? <Failure error={error} /> : <Loading what="the rollout" />}
      </>
    );
  }
  const { rollout } = data;
  const tags = (
    <>
      <span className="tag">{rollout.owner.kind}</span>
      <Liveness live={live} />
    </>
  );
  return (
    <OrderDesk rollout={rollout} stale={!live.isCurrent}>
      <PageHeader title={rollout.owner.name} trail={trail} tags={tags}>
        <OrderButtons rollout={rollout} />
      </PageHeader>
      <OrderNotes rollout={rollout} />
      <Headline rollout={rollout} />
      <DriftNote {...data} />
      <Tabs state={data} tab={tab} />
    </OrderDesk>
  );
}

function Tabs({ state, tab }: { state: RolloutState; tab: string }): ReactNode {
  const View = TABS.find(({ path }) => path === tab)?.View;
  return (
    <>
      <nav className="tabs" aria-label="Rollout">
        {TABS.map(({ path, label }) => (
          <Link key={path} href={rolloutLink(state.rollout, path)} aria-current={path === tab && 'page'}>
            {label}
          </Link>
        ))}
      </nav>
      {View ? <View {...state} /> : <Redirect to={rolloutLink(state.rollout)} replace />}
    </>
  );
}
