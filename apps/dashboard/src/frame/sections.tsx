import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { useMayFollow } from '../hub/rights.js';

const SECTIONS = [
  { href: '/', label: 'Rollouts', holds: /^\/(rollouts|$)/ },
  { href: '/clusters', label: 'Clusters', holds: /^\/clusters/ },
  { href: '/rules', label: 'Rules', holds: /^\/rules$/ },
  { href: '/audit', label: 'Audit', holds: /^\/audit$/ },
];

export function Sections(): ReactNode {
  const [path] = useLocation();
  const mayFollow = useMayFollow();
  return (
    <nav aria-label="Main">
      {SECTIONS.filter(({ href }) => mayFollow(href)).map(({ href, label, holds }) => (
        <Link key={href} href={href} aria-current={holds.test(path)}>
          {label}
        </Link>
      ))}
    </nav>
  );
}
