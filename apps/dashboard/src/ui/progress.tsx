import './progress.css';
import type { ReactNode } from 'react';
import type { Summary } from '#steering/rest';
import { number } from './format.js';
import { Icon } from './icon.js';
import { CLUSTER_LOOKS, type Look } from './looks.js';

/** In the order in which the bar stacks them. */
export const SUMMARY_FIELDS = {
  Succeeded: 'succeeded',
  Progressing: 'progressing',
  Failed: 'failed',
  TimeOut: 'timeOut',
  ToApply: 'toApply',
  Skip: 'skipped',
} as const;

function partsOf(summary: Summary, looks = CLUSTER_LOOKS): (Look & { status: string; count: number })[] {
  return (Object.keys(SUMMARY_FIELDS) as (keyof typeof SUMMARY_FIELDS)[])
    .map((status) => ({ ...looks[status], status, count: summary[SUMMARY_FIELDS[status]] }))
    .filter(({ count }) => count > 0);
}

/** Put `Counts` beside it: they say the same in words. */
export function ProgressBar({ summary }: { summary: Summary }): ReactNode {
  return (
    <div className="progress-bar" aria-hidden="true">
      {partsOf(summary).map(({ status, tone, count }) => (
        <span key={status} data-tone={tone} style={{ flexGrow: count }} />
      ))}
    </div>
  );
}

export function Counts({ summary, looks }: { summary: Summary; looks?: typeof CLUSTER_LOOKS }): ReactNode {
  return (
    <ul className="counts">
      {partsOf(summary, looks).map(({ status, tone, icon, label, count }) => (
        <li key={status} data-tone={tone}>
          <Icon name={icon} />
          <span>
            <b>{number(count)}</b> {label.toLowerCase()}
          </span>
        </li>
      ))}
    </ul>
  );
}
