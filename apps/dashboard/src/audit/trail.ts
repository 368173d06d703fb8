import { useInfiniteQuery } from '@tanstack/react-query';
import { useMemo } from 'react';
import { auditEntries, type AuditEntry } from '#steering/audit-entries';
import type { AuditPage } from '#steering/rest';
import { ask } from '../hub/client.js';
import { withQuery, type Query } from '../links.js';

/** Pages come in the order of the records' names, so one alone says little. Each has up to 100 rollouts. */
const PAGES_AT_A_TIME = 10;

export interface AuditTrail {
  /** Newest first. */
  entries?: AuditEntry[];
  /** The UIDs of the policies and sets that are gone. Only a subject's last record says so. */
  deleted: ReadonlySet<string | undefined>;
  readAt: string;
  error: Error | null;
  refresh: () => void;
  /** Set while some records are unread. */
  readOn?: () => void;
}

/** It is read when asked for, and not polled: the hub reads every record from its API server to answer. */
export function useAuditTrail(route: string, scope: Query): AuditTrail {
  const { data, error, hasNextPage, refetch, fetchNextPage } = useInfiniteQuery({
    queryKey: [route, scope],
    queryFn: ({ pageParam }) => readSome(route, { ...scope, continue: pageParam }),
    initialPageParam: '',
    getNextPageParam: (last) => last.continue,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const entries = useMemo(
    () =>
      data?.pages
        .flatMap(({ items, since }) =>
          items.flatMap((audit) => auditEntries(audit, Date.parse(since ?? '') || 0)),
        )
        .sort((a, b) => Date.parse(a.at) - Date.parse(b.at))
        .reverse(),
    [data],
  );
  return {
    entries,
    deleted: new Set(
      data?.pages.flatMap(({ items }) =>
        items.flatMap(({ closed, subject }) => (closed?.by === 'Deletion' ? [subject.uid] : [])),
      ),
    ),
    readAt: data?.pages[0]?.now ?? '',
    error,
    refresh: () => void refetch(),
    readOn: hasNextPage ? () => void fetchNextPage() : undefined,
  };
}

async function readSome(route: string, query: Query): Promise<AuditPage> {
  const read = await ask<AuditPage>(withQuery(route, query));
  for (let pages = 1; read.continue && pages < PAGES_AT_A_TIME; pages++) {
    const next = await ask<AuditPage>(withQuery(route, { ...query, continue: read.continue }));
    read.items.push(...next.items);
    read.continue = next.continue;
  }
  return read;
}
