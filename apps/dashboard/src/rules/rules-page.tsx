import '../rollout/rollout.css';
import { useState, type ReactNode } from 'react';
import type { Page, Rule, RuleOf } from '#steering/rest';
import { REST_LIMITS } from '#steering/vocabulary';
import { holdsIn } from '../allowed.js';
import { usePolled } from '../hub/queries.js';
import { useRights } from '../hub/rights.js';
import { useUrlState, withQuery } from '../links.js';
import { Panel } from '../rollout/panel.js';
import { Search } from '../ui/controls.js';
import { number } from '../ui/format.js';
import { Icon } from '../ui/icon.js';
import { PageHeader } from '../ui/page-header.js';
import { Answer, Empty } from '../ui/states.js';
import { EndRule, NewException, NewFreeze } from './rule-dialogs.js';
import { ExceptionRow, FreezeRow, StrategyRow } from './rule-rows.js';

const STATE_ORDER = ['InForce', 'Scheduled', 'Ended'];

export function RulesPage(): ReactNode {
  const rights = useRights();
  const [search, setSearch] = useUrlState('search');
  const [dialog, setDialog] = useState<ReactNode>();
  const onClose = (): void => setDialog(undefined);
  const ending = (allowed: boolean, rule: Rule): (() => void) | undefined =>
    allowed ? () => setDialog(<EndRule {...{ rule, onClose }} />) : undefined;
  const listsExceptions = holdsIn(rights.listExceptions);
  return (
    <>
      <PageHeader title="Rules">
        <div className="inline">
          {rights.createFreezes && (
            <button className="button" onClick={() => setDialog(<NewFreeze onClose={onClose} />)}>
              <Icon name="calendar" />
              Freeze changes
            </button>
          )}
          {holdsIn(rights.createExceptions) && (
            <button className="button" onClick={() => setDialog(<NewException onClose={onClose} />)}>
              <Icon name="none" />
              Grant an exception
            </button>
          )}
        </div>
      </PageHeader>
      <div className="toolbar">
        <Search label="Search rules" value={search} onChange={setSearch} />
      </div>
      {rights.listFreezes && (
        <Rules<RuleOf<'ChangeFreeze'>>
          title="Freezes"
          about="Stop releases to some clusters"
          path="/freezes"
          search={search}
        >
          {(rule) => <FreezeRow rule={rule} onEnd={ending(rights.deleteFreezes, rule)} />}
        </Rules>
      )}
      {listsExceptions && (
        <Rules<RuleOf<'PolicyException'>>
          title="Exceptions"
          about="Take clusters out of a policy’s rollouts"
          path="/exceptions"
          search={search}
        >
          {(rule) => (
            <ExceptionRow
              rule={rule}
              onEnd={ending(holdsIn(rights.deleteExceptions, rule.namespace), rule)}
            />
          )}
        </Rules>
      )}
      {rights.listStrategies && (
        <Rules<RuleOf<'FleetStrategy'>>
          title="Fleet strategies"
          about="Give many policies one way to roll out"
          path="/fleetstrategies"
          search={search}
        >
          {(rule) => <StrategyRow rule={rule} />}
        </Rules>
      )}
      {rights.isKnown && !(rights.listFreezes || listsExceptions || rights.listStrategies) && (
        <Empty icon="lock" title="You may not see this">
          It needs <code>list</code> on <code>changefreezes</code>, <code>policyexceptions</code> or{' '}
          <code>fleetstrategies</code>.
        </Empty>
      )}
      {dialog}
    </>
  );
}

interface RulesProps<Item> {
  title: string;
  about: string;
  path: string;
  search: string;
  children: (rule: Item) => ReactNode;
}

function Rules<Item extends Rule>({
  title,
  about,
  path,
  search,
  children: row,
}: RulesProps<Item>): ReactNode {
  const query = usePolled<Page<Item>>(withQuery(path, { limit: REST_LIMITS.maxPageSize }));
  const matches = ({ namespace, name, spec }: Rule): boolean =>
    JSON.stringify([namespace, name, spec]).toLowerCase().includes(search.trim().toLowerCase());
  return (
    <Panel title={title} more={<span className="muted small">{about}</span>}>
      <Answer to={query} what={title.toLowerCase()}>
        {({ items, total }) => (
          <ul className="rows findings">
            {items
              .filter(matches)
              .sort((a, b) => STATE_ORDER.indexOf(a.state) - STATE_ORDER.indexOf(b.state))
              .map((rule) => (
                <li key={`${rule.namespace}/${rule.name}`}>{row(rule)}</li>
              ))}
            {!items.some(matches) && (
              <li className="muted">{total > 0 ? 'None matches.' : 'There is none.'}</li>
            )}
            {total > items.length && (
              <li className="muted">{number(total - items.length)} more are not shown.</li>
            )}
          </ul>
        )}
      </Answer>
    </Panel>
  );
}
