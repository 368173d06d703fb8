import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Page, RolloutCluster, RolloutDetail } from '#steering/rest';
import { rolloutPath } from '../hub/client.js';
import { usePolled } from '../hub/queries.js';
import type { RolloutState } from '../hub/reducers.js';
import { clusterLink, rolloutLink, withQuery } from '../links.js';
import { SkipButton } from '../orders/order-buttons.js';
import { Badge } from '../ui/badge.js';
import { number } from '../ui/format.js';
import { CHECK_LOOKS, clusterLooks } from '../ui/looks.js';
import { SUMMARY_FIELDS } from '../ui/progress.js';
import { Ago } from '../ui/time.js';
import { Waves } from '../waves/waves.js';
import { Panel } from './panel.js';
import { RestoredPanel } from './restored-panel.js';
import { HealthPanel, HeldByPanel, LeftoversPanel, OrdersPanel, StrategyPanel } from './side-panels.js';
import { Timeline } from './timeline.js';

const UNSETTLED = ['Failed', 'TimeOut', 'Progressing'] as const;
const CLUSTERS_SHOWN = 4;
const EVENTS_SHOWN = 8;

export function OverviewTab({ rollout, grid }: RolloutState): ReactNode {
  const unsettled = UNSETTLED.filter((status) => rollout.summary[SUMMARY_FIELDS[status]] > 0);
  const events = rollout.timeline.filter(({ rolloutUID }) => rolloutUID === rollout.rolloutUID);
  return (
    <>
      <RestoredPanel rollout={rollout} />
      <Waves rollout={rollout} grid={grid} />
      <div className="panels">
        <LeftoversPanel rollout={rollout} />
        <HeldByPanel rollout={rollout} />
        <OrdersPanel rollout={rollout} />
        <HealthPanel rollout={rollout} />
        {unsettled.length > 0 && (
          <Panel title="Clusters to look at">
            <ul className="rows findings">
              {unsettled.map((status) => (
                <Unsettled key={status} rollout={rollout} status={status} />
              ))}
            </ul>
          </Panel>
        )}
        {rollout.checks.length > 0 && (
          <Panel title="Checks">
            <Checks checks={rollout.checks} />
          </Panel>
        )}
        {events.length > 0 && (
          <Panel title="Timeline" more={<Link href={rolloutLink(rollout, 'history')}>Full history</Link>}>
            <Timeline events={events.slice(-EVENTS_SHOWN)} />
          </Panel>
        )}
        <StrategyPanel rollout={rollout} />
      </div>
    </>
  );
}

function Unsettled({
  rollout,
  status,
}: {
  rollout: RolloutDetail;
  status: (typeof UNSETTLED)[number];
}): ReactNode {
  const count = rollout.summary[SUMMARY_FIELDS[status]];
  const path = withQuery(`${rolloutPath(rollout)}/clusters`, {
    rolloutStatus: status,
    limit: CLUSTERS_SHOWN,
  });
  // Among thousands the count changes all the time, and is no reason to ask again.
  const { data } = usePolled<Page<RolloutCluster>>(path, [rollout.reason, Math.min(count, CLUSTERS_SHOWN)]);
  const shown = data?.items ?? [];
  const look = clusterLooks(rollout)[status];
  return (
    <>
      {shown.map((cluster) => (
        <li key={cluster.name}>
          <Link href={clusterLink(cluster.name)}>{cluster.name}</Link>
          <span className="muted small">{cluster.wave}</span>
          <Badge look={look} quiet />
          <SkipButton rollout={rollout} cluster={cluster} />
          {cluster.message && <p className="muted">{cluster.message}</p>}
        </li>
      ))}
      {count > shown.length && (
        <li className="small">
          <Link href={rolloutLink(rollout, 'clusters', { status })}>
            See all {number(count)} {look.label.toLowerCase()}
          </Link>
        </li>
      )}
    </>
  );
}

function Checks({ checks }: Pick<RolloutDetail, 'checks'>): ReactNode {
  const failedFirst = ['Failed', 'Retrying', 'Passed'].flatMap((state) =>
    checks.filter(({ result }) => result === state),
  );
  return (
    <ul className="rows findings">
      {failedFirst.map(({ name, wave, result, message, at }) => (
        <li key={`${wave}/${name}`}>
          <b>{name}</b>
          <span className="muted small">
            {wave} · <Ago at={at} />
          </span>
          <Badge look={CHECK_LOOKS[result]} quiet />
          <p className="muted">{message}</p>
        </li>
      ))}
    </ul>
  );
}
