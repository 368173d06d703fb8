import { useEffect, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Live } from '../hub/live.js';
import { useMayFollow } from '../hub/rights.js';
import { Icon } from './icon.js';

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Tranche`;
  }, [title]);
}

interface PageHeaderProps {
  title: string;
  /** The pages above this one. */
  trail?: { label: string; href: string }[];
  /** Follows the title. */
  tags?: ReactNode;
  /** Goes at the far end. */
  children?: ReactNode;
}

export function PageHeader({ title, trail = [], tags, children }: PageHeaderProps): ReactNode {
  useTitle(title);
  const mayFollow = useMayFollow();
  const above = trail.filter(({ href }) => mayFollow(href));
  return (
    <div className="page-header">
      {above.length > 0 && (
        <nav aria-label="Breadcrumb">
          {above.map(({ label, href }) => (
            <Link key={href} href={href}>
              {label}
              <Icon name="right" />
            </Link>
          ))}
        </nav>
      )}
      <div className="page-title">
        <h1>{title}</h1>
        {tags}
      </div>
      {children}
    </div>
  );
}

export function Liveness({ live: { data, error, isCurrent } }: { live: Live<unknown> }): ReactNode {
  if (data === undefined) return null;
  return (
    <span className="liveness" data-tone={isCurrent ? 'good' : 'warn'}>
      {isCurrent ? 'Live' : error ? 'Stale' : 'Connecting'}
    </span>
  );
}
