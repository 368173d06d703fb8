import type { ReactNode } from 'react';
import { Link, Redirect, Route, Switch } from 'wouter';
import { AuditPage } from './audit/audit-page.js';
import { ClusterPage } from './clusters/cluster-page.js';
import { FleetPage } from './clusters/fleet-page.js';
import { Frame } from './frame/frame.js';
import { SignIn } from './frame/sign-in.js';
import { useSession } from './hub/session.js';
import { RolloutPage } from './rollout/rollout-page.js';
import { RolloutsPage } from './rollouts/rollouts-page.js';
import { RulesPage } from './rules/rules-page.js';
import { PageHeader } from './ui/page-header.js';
import { Empty, Failure, Loading } from './ui/states.js';

export function App(): ReactNode {
  const session = useSession();
  switch (session.state) {
    case 'checking':
      return (
        <Frame>
          {session.error ? (
            <Failure error={session.error} retry={session.retry} />
          ) : (
            <Loading what="Tranche" />
          )}
        </Frame>
      );
    case 'signedOut':
      return (
        <Frame>
          <SignIn refusal={session.refusal} />
        </Frame>
      );
    case 'signedIn':
      return (
        <Frame username={session.username}>
          <Views />
        </Frame>
      );
  }
}

/** The hub answers these paths with the page: see its `DashboardController`. */
function Views(): ReactNode {
  return (
    <Switch>
      <Route path="/" component={RolloutsPage} />
      <Route path="/rollouts">
        <Redirect to="/" replace />
      </Route>
      <Route path="/rollouts/:namespace/:name/:tab?">
        {({ namespace, name, tab }) => (
          <RolloutPage key={`${namespace}/${name}`} target={{ namespace, name }} tab={tab} />
        )}
      </Route>
      <Route path="/clusters" component={FleetPage} />
      <Route path="/clusters/:name">{({ name }) => <ClusterPage key={name} name={name} />}</Route>
      <Route path="/rules" component={RulesPage} />
      <Route path="/audit" component={AuditPage} />
      <Route>
        <PageHeader title="Not found" />
        <Empty icon="search" title="There is no such page">
          <Link href="/">See all rollouts</Link>
        </Empty>
      </Route>
    </Switch>
  );
}
