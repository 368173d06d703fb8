import { compareNames } from '#api';
import { complianceCsv, csv } from './csv.js';
import type { FleetRow, FleetSurvey } from './fleet-survey.js';
import type { FleetExportQuery } from './schemas/fleet.js';

type View = ReturnType<FleetSurvey['view']>;

const verdict = (value: (view: View) => string | number | undefined) => (view: View) =>
  view.old ? undefined : value(view);

/** As in the compliance export, a cluster that is out of touch has no verdicts. */
const COLUMNS: Record<string, (view: View) => string | number | undefined> = {
  cluster: ({ name }) => name,
  state: ({ state }) => state,
  verdict: verdict(({ compliant }) => compliant),
  health: verdict(({ health }) => health),
  policies: ({ policies }) => policies.placed,
  compliant: verdict(({ policies }) => policies.compliant),
  nonCompliant: verdict(({ policies }) => policies.nonCompliant),
  excused: verdict(({ policies }) => policies.excused),
  pending: verdict(({ policies }) => policies.pending),
  noReport: verdict(({ policies }) => policies.noReport),
  excepted: ({ policies }) => policies.excepted,
  lastHeartbeatAt: ({ lastHeartbeatAt }) => lastHeartbeatAt,
  agent: ({ agent }) => agent?.kind,
  agentVersion: ({ agent }) => agent?.version,
  kubernetesVersion: ({ kubernetesVersion }) => kubernetesVersion,
  labels: ({ labels = {} }) =>
    Object.entries(labels)
      .map((label) => label.join('='))
      .join(),
};

/**
 * One page of CSV. Pages go by name, since the worst may change between two of them, and never split a cluster.
 *
 * @param after The last cluster of the page before. Only the first page has a header.
 * @returns Also the last cluster, if more follow.
 */
export function fleetCsv(
  survey: FleetSurvey,
  { rows: kind, limit }: Pick<FleetExportQuery, 'rows' | 'limit'>,
  after: string,
  time: string,
): { text: string; last?: string } {
  const remaining = survey.rows
    .filter(({ name }) => name > after)
    .sort((a, b) => compareNames(a.name, b.name));
  const taken: FleetRow[] = [];
  let lines = 0;
  for (const row of remaining) {
    if (lines >= limit) break;
    taken.push(row);
    lines += kind === 'clusters' ? 1 : row.tally.placed;
  }
  const last = taken.length < remaining.length ? taken.at(-1)?.name : undefined;
  if (kind === 'verdicts') {
    const verdicts = taken.flatMap((row) => survey.verdicts(row));
    return { text: complianceCsv(verdicts, !after), last };
  }
  const cells = taken
    .map((row) => survey.view(row))
    .map((view) => [...Object.values(COLUMNS).map((column) => column(view)?.toString()), time]);
  return { text: csv(after ? cells : [[...Object.keys(COLUMNS), 'time'], ...cells]), last };
}
