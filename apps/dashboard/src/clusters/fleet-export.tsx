import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { downloadCsv } from '../hub/download.js';
import { withQuery, type Query } from '../links.js';
import { Notice } from '../ui/states.js';

const EXPORTS = {
  clusters: 'A CSV file with a row for each matching cluster',
  verdicts: 'A CSV file with a row for each policy on each matching cluster',
};

/** Saves all that the filters match, and not only the page on screen. */
export function FleetExport({ filters, disabled }: { filters: Query; disabled: boolean }): ReactNode {
  const saving = useMutation({
    mutationFn: (rows: string) => downloadCsv(withQuery('/fleet/export', { ...filters, rows }), rows),
  });
  return (
    <div className="inline" role="group" aria-label="Export">
      {saving.error && <Notice tone="bad">Nothing was exported. {saving.error.message}</Notice>}
      {Object.entries(EXPORTS).map(([rows, title]) => (
        <button
          key={rows}
          className="button"
          title={title}
          disabled={disabled}
          aria-disabled={saving.isPending}
          onClick={() => saving.isPending || saving.mutate(rows)}
        >
          {saving.isPending && saving.variables === rows ? 'Exporting…' : `Export ${rows}`}
        </button>
      ))}
    </div>
  );
}
