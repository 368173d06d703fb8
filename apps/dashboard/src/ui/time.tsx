import type { ReactNode } from 'react';
import { hubNowMs, useNowMs } from '../hub/clock.js';
import { duration, splitAtTimes } from './format.js';

const TIME = { hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23' } as const;
const TODAY = new Intl.DateTimeFormat(undefined, TIME);
const OTHER_DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', ...TIME });
const IN_FULL = new Intl.DateTimeFormat(undefined, {
  year: 'numeric',
  month: 'short',
  day: 'numeric',
  ...TIME,
});

function Time({ at, children }: { at: string; children: ReactNode }): ReactNode {
  return (
    <time dateTime={at} title={at}>
      {children}
    </time>
  );
}

/** In the browser's time zone, with the date unless it is today. A cluster may send anything as a time. */
export function Clock({ at }: { at: string }): ReactNode {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return at;
  const isToday = date.toDateString() === new Date(hubNowMs()).toDateString();
  return <Time at={at}>{(isToday ? TODAY : OTHER_DAY).format(date)}</Time>;
}

/** The same, always with the date and the year. */
export function Timestamp({ at }: { at: string }): ReactNode {
  const date = new Date(at);
  return Number.isNaN(date.getTime()) ? at : <Time at={at}>{IN_FULL.format(date)}</Time>;
}

export function Ago({ at }: { at: string }): ReactNode {
  return <Time at={at}>{duration(useNowMs() - Date.parse(at), 1)} ago</Time>;
}

export function Countdown({ to }: { to: string }): ReactNode {
  const leftMs = Date.parse(to) - useNowMs();
  return <Time at={to}>{leftMs > 0 ? `in ${duration(leftMs)}` : 'due'}</Time>;
}

/** One of the hub's messages, with its times made local. */
export function Message({ text }: { text: string }): ReactNode {
  return splitAtTimes(text).map((piece, index) => (index % 2 ? <Clock key={index} at={piece} /> : piece));
}
