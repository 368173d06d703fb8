import { ANNOTATIONS, type Policy } from '#api';
import type { TemplateReport } from './rest.js';

/** A report on an earlier stamp says nothing of what the cluster holds now. OCM's agent gives no stamp. */
export function hasCurrentReport({ metadata, status }: Policy): boolean {
  if (status?.compliant === undefined) return false;
  const stamp = metadata.annotations?.[ANNOTATIONS.lastReplicated];
  return status.lastReplicated === undefined || status.lastReplicated === stamp;
}

/** What a replica says of each template. Of a stale report, only the history is kept. */
export function templateReports(replica: Policy): TemplateReport[] {
  const current = hasCurrentReport(replica);
  return (replica.status?.details ?? []).map((detail) => {
    const name = detail.templateMeta?.name ?? '';
    const history = (detail.history ?? []).map(({ lastTimestamp, message = '' }) => ({
      at: lastTimestamp,
      message,
    }));
    if (!current) return { name, history, diffs: [] };
    const { compliant, objects } = detail;
    const diffs = (detail.diffs ?? []).map((diff) => ({ ...diff, object: objectLabel(diff.object) }));
    return { name, compliant, message: history[0]?.message, objects, history, diffs };
  });
}

export function objectLabel({
  kind,
  namespace,
  name,
}: {
  kind: string;
  namespace?: string;
  name: string;
}): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}
