import type { ReactNode } from 'react';

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5z';

/** Strokes on a grid of 16. */
const PATHS = {
  alert: 'M8 2.25 1.75 13.25h12.5zM8 6.5v3M8 11.4v.01',
  back: 'M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H6.5',
  calendar: 'M2.5 3.75h11v9.75h-11zM2.5 6.75h11M5.25 2v3M10.75 2v3',
  check: 'M3 8.5 6.5 12 13 4.5',
  clock: `${RING}M8 4.75V8l2.25 1.5`,
  contrast: `${RING}M8 2v12M8 5h5M8 8h6M8 11h5`,
  diff: 'M8 2.5v7M4.5 6h7M4.5 13h7',
  done: `${RING}M5.25 8.25l1.9 1.9 3.6-4.2`,
  down: 'M4 6l4 4 4-4',
  exit: 'M6.5 2.5h-4v11h4M10.5 5l3 3-3 3M13.5 8h-7',
  failed: `${RING}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  flag: 'M3.5 14V2.5h9l-2 3.25 2 3.25h-9',
  hourglass: 'M4 2h8M4 14h8M5 2v2.5L11 11.5V14M11 2v2.5L5 11.5V14',
  layers: 'M8 2 1.75 5.25 8 8.5l6.25-3.25zM1.75 8.25 8 11.5l6.25-3.25M1.75 11 8 14.25 14.25 11',
  left: 'M10 4 6 8l4 4',
  lock: 'M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2',
  moving: `${RING}M5.25 8h5.5M8.5 5.75 10.75 8 8.5 10.25`,
  none: `${RING}M5.5 8h5`,
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  person:
    'M8 2.25a2.75 2.75 0 1 0 0 5.5 2.75 2.75 0 0 0 0-5.5zM2.75 13.75c.5-2.5 2.5-3.75 5.25-3.75s4.75 1.25 5.25 3.75',
  play: 'M4.5 2.75v10.5L13 8z',
  pulse: 'M1.5 8h3l2-5 3 10 2-5h3',
  retry: 'M13.25 8A5.25 5.25 0 1 1 11.7 4.3l1.55 1.45M13.25 2.25v3.5h-3.5',
  right: 'M6 4l4 4-4 4',
  ring: RING,
  search: 'M7 2.25a4.75 4.75 0 1 0 0 9.5 4.75 4.75 0 0 0 0-9.5zM10.5 10.5 14 14',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9',
} as const;

export type IconName = keyof typeof PATHS;

/** Always beside words or under a title, so it is hidden from screen readers. */
export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
