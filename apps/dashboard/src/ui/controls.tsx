import './controls.css';
import { useEffect, useRef, type ReactNode } from 'react';
import type { Paged } from '../hub/queries.js';
import { number } from './format.js';
import { Icon } from './icon.js';

interface Control {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

/** The slash key goes to it. */
export function Search({ label, value, onChange }: Control): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      if (event.key !== '/' || (event.target as Element).closest('input, select, dialog')) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener('keydown', focus);
    return () => removeEventListener('keydown', focus);
  }, []);
  return (
    <div className="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={253}
        spellCheck={false}
        autoCapitalize="off"
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </div>
  );
}

interface SelectProps extends Control {
  /** The words for no choice. */
  all: string;
  /** Values, and their words where those differ. */
  options: { value: string; label?: string }[];
}

export function Select({ label, value, onChange, all, options }: SelectProps): ReactNode {
  // A link may name what is gone. The filter still applies, so it must show.
  const isListed = value === '' || options.some((option) => option.value === value);
  return (
    <div className="select">
      <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
        <option value="">{all}</option>
        {(isListed ? options : [...options, { value }]).map((option) => (
          <option key={option.value} value={option.value}>
            {option.label ?? option.value}
          </option>
        ))}
      </select>
      <Icon name="down" />
    </div>
  );
}

export function Pager({ paged: { result, offset, previous, next } }: { paged: Paged<unknown> }): ReactNode {
  if (!result.data || (!previous && !next)) return null;
  const { items, total } = result.data;
  return (
    <nav className="pager" aria-label="Pages">
      <span className="muted">
        {number(Math.min(offset + 1, total))}–{number(Math.min(offset + items.length, total))} of{' '}
        {number(total)}
      </span>
      <button className="icon-button" title="Previous page" disabled={!previous} onClick={previous}>
        <Icon name="left" />
      </button>
      <button className="icon-button" title="Next page" disabled={!next} onClick={next}>
        <Icon name="right" />
      </button>
    </nav>
  );
}
