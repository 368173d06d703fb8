import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useMayFollow } from '../hub/rights.js';

/** A link for a user who may open that page, and plain text for the others. */
export function LinkIfAllowed({ href, children }: { href: string; children: ReactNode }): ReactNode {
  return useMayFollow()(href) ? <Link href={href}>{children}</Link> : <span>{children}</span>;
}
