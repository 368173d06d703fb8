import type { ReactNode } from 'react';
import { number } from '../ui/format.js';
import { Icon } from '../ui/icon.js';

interface Props {
  /** In the plural. */
  what: string;
  page: number;
  size: number;
  total: number;
  /** With the page as the address has it, where the first is left out. */
  onChange: (page: string) => void;
}

/** Steps through numbered pages. A button at the end stays focusable, or the keyboard would lose its place. */
export function Stepper({ what, page, size, total, onChange }: Props): ReactNode {
  if (total <= size) return null;
  const step = (title: string, icon: 'left' | 'right', to: number): ReactNode => {
    const exists = to >= 1 && (to - 1) * size < total;
    return (
      <button
        className="icon-button"
        title={`${title} ${what}`}
        aria-disabled={!exists}
        onClick={() => exists && onChange(to > 1 ? String(to) : '')}
      >
        <Icon name={icon} />
      </button>
    );
  };
  return (
    <nav className="pager" aria-label={`Pages of ${what}`}>
      <span className="muted">
        {number((page - 1) * size + 1)}–{number(Math.min(page * size, total))} of {number(total)} {what}
      </span>
      {step('Previous', 'left', page - 1)}
      {step('Next', 'right', page + 1)}
    </nav>
  );
}
