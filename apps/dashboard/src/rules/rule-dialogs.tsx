import { useState, type ReactNode } from 'react';
import type { Rule } from '#steering/rest';
import { parseSelector } from '#steering/selectors';
import { ORDER_LIMITS } from '#steering/vocabulary';
import { ask } from '../hub/client.js';
import { useNowMs } from '../hub/clock.js';
import { queryClient } from '../hub/queries.js';
import { useRights } from '../hub/rights.js';
import { Select } from '../ui/controls.js';
import { Dialog, Field, useSending } from '../ui/dialog.js';
import { counted } from '../ui/format.js';
import { useSettled } from '../ui/settled.js';
import { Notice } from '../ui/states.js';
import { ExceptionReach, useSelected } from './reach.js';

type Props = { onClose: () => void };

const ACTIONS = [{ value: 'Inform', label: 'Only inform, and enforce nothing' }];

/** A freeze has no namespace, and an exception has one. */
function routeOf(namespace?: string): string {
  return namespace === undefined ? '/freezes' : `/namespaces/${encodeURIComponent(namespace)}/exceptions`;
}

function reread(): void {
  void queryClient.invalidateQueries();
}

function namesIn(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** The end of a rule, as typed in the browser's time zone. One that has passed would make a rule that does nothing. */
function useUntil(required: boolean): { field: ReactNode; until?: string; isSound: boolean } {
  const [typed, setTyped] = useState('');
  const ms = Date.parse(typed);
  const isAhead = ms > useNowMs();
  const fault = typed !== '' && !isAhead && 'Choose a time that is still to come.';
  return {
    field: (
      <Field
        label="Until"
        type="datetime-local"
        required={required}
        value={typed}
        fault={fault}
        onChange={setTyped}
      />
    ),
    until: isAhead ? new Date(ms).toISOString() : undefined,
    isSound: isAhead || (typed === '' && !required),
  };
}

export function NewFreeze({ onClose }: Props): ReactNode {
  const [name, setName] = useState('');
  const [labels, setLabels] = useState('');
  const [reason, setReason] = useState('');
  const { field, until, isSound } = useUntil(false);
  const selector = parseSelector(labels);
  const isForAll = selector?.matchExpressions?.length === 0;
  const spec = { until, clusterSelector: isForAll ? undefined : selector, reason: reason.trim() };
  const settled = useSettled(labels);
  const count = useSelected(selector && settled === labels ? labels.trim() : undefined);
  const sending = useSending(() => ask(routeOf(), { name: name.trim(), spec }), reread);
  return (
    <Dialog
      {...{ sending, onClose }}
      title="Freeze changes?"
      icon="calendar"
      lead={
        <p>
          From now on no policy is released to these clusters, or removed from them. Rollbacks still go ahead.
        </p>
      }
      action={isForAll ? 'Freeze every cluster' : 'Freeze these clusters'}
      disabled={!name.trim() || !spec.reason || !selector || !isSound}
    >
      <Field label="Name" required placeholder="such as year-end" value={name} onChange={setName} />
      <Field
        label="Cluster labels"
        placeholder="such as environment=prod"
        value={labels}
        fault={!selector && 'Write a label selector, such as environment=prod,region in (eu, us).'}
        onChange={setLabels}
      />
      {count !== undefined && (
        <Notice tone={count > 0 ? 'idle' : 'warn'} icon={count > 0 ? 'layers' : 'alert'}>
          {count > 0
            ? `It would cover ${counted(count, 'cluster')}.`
            : 'No cluster has these labels, so it would hold nothing.'}
        </Notice>
      )}
      {field}
      <Field
        label="Reason"
        required
        maxLength={ORDER_LIMITS.reasonLength}
        value={reason}
        onChange={setReason}
      />
    </Dialog>
  );
}

export function NewException({ onClose }: Props): ReactNode {
  const [namespace, setNamespace] = useState(useRights().createExceptions.namespaces[0] ?? '');
  const [name, setName] = useState('');
  const [policies, setPolicies] = useState('');
  const [clusters, setClusters] = useState('');
  const [action, setAction] = useState('');
  const [reason, setReason] = useState('');
  const { field, until, isSound } = useUntil(true);
  const spec = {
    policies: namesIn(policies),
    clusters: namesIn(clusters),
    action: action || 'Hold',
    until,
    reason: reason.trim(),
  };
  const settled = useSettled(clusters);
  const sending = useSending(() => ask(routeOf(namespace.trim()), { name: name.trim(), spec }), reread);
  return (
    <Dialog
      {...{ sending, onClose }}
      title="Grant an exception?"
      icon="none"
      lead={<p>Takes these clusters out of the policies’ rollouts until it ends.</p>}
      action="Grant the exception"
      disabled={!isSound || [namespace, name, policies, clusters, reason].some((text) => !text.trim())}
    >
      <Field label="Name" required placeholder="such as db-migration" value={name} onChange={setName} />
      <Field label="Namespace of the policies" required value={namespace} onChange={setNamespace} />
      <Field
        label="Policies"
        required
        placeholder="such as web, quotas"
        value={policies}
        onChange={setPolicies}
      />
      <Field
        label="Clusters"
        required
        placeholder="such as prod-1, prod-2"
        value={clusters}
        onChange={setClusters}
      />
      <ExceptionReach namespace={namespace.trim()} policies={spec.policies} clusters={namesIn(settled)} />
      <div className="field">
        Meanwhile the clusters
        <Select
          label="Meanwhile the clusters"
          all="Keep enforcing what they have"
          options={ACTIONS}
          value={action}
          onChange={setAction}
        />
      </div>
      {field}
      <Field
        label="Reason"
        required
        maxLength={ORDER_LIMITS.reasonLength}
        value={reason}
        onChange={setReason}
      />
    </Dialog>
  );
}

export function EndRule({ rule: { namespace, name, state }, onClose }: Props & { rule: Rule }): ReactNode {
  const sending = useSending(
    () => ask(`${routeOf(namespace)}/${encodeURIComponent(name)}`, undefined, 'DELETE'),
    reread,
  );
  const kind = namespace === undefined ? 'freeze' : 'exception';
  const effect = {
    InForce: 'The changes that it holds back go on to its clusters, each in its turn.',
    Scheduled: 'It will never begin.',
    Ended: 'It has ended, so no cluster changes.',
  }[state];
  return (
    <Dialog
      {...{ sending, onClose }}
      title={`Delete ${kind} ${name}?`}
      icon="trash"
      drastic
      lead={<p>{effect}</p>}
      action={`Delete the ${kind}`}
    />
  );
}
