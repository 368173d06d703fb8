// The report as a whole: in full for a few rollouts, and folded for a repository.
import { listOf, plural } from '#planner';
import { shortDuration } from '../../steering/times.js';
import { table } from '../../table.js';
import { isError, type Finding } from './findings.js';
import { findingsOf, type PlannedRollout, type Report } from './report.js';
import { describeFinding, describeHold, describePlan, effectOf, oneLine, sizeOf, titleOf } from './text.js';

const MOST_IN_FULL = 5;
const MOST_ROWS = 20;
const WAVES_SHOWN = 6;

export function describeReport(report: Report, details: boolean): string {
  const { rollouts, warnings } = report;
  const inFull = details || rollouts.length <= MOST_IN_FULL || rollouts.some(({ timeline }) => timeline);
  const body = inFull
    ? [...rollouts.map(describePlan), warnings.map((finding) => describeFinding(finding)).join('\n')]
    : [overview(report), holdLines(rollouts).join('\n'), findingLines(report).join('\n')];
  const isPlain = inFull && !report.rules && !findingsOf(report).some(isError);
  const last = isPlain ? '' : `${totalsOf(report)}${inFull ? '' : ' Add --details to see each rollout.'}`;
  return [ruleLines(report).join('\n'), ...body, last].filter(Boolean).join('\n\n');
}

/** In words that hold nothing of the user's. */
export function totalsOf(report: Report): string {
  const { rollouts, unchanged } = report;
  const findings = findingsOf(report);
  const errors = findings.filter(isError).length;
  const changed = rollouts.filter(({ change }) => change);
  const starting = changed.filter(({ change }) => change?.startsRollout);
  const size =
    unchanged === undefined
      ? plural(rollouts.length, 'rollout')
      : `${changed.length} changed, ${unchanged} unchanged; ${plural(starting.length, 'rollout')} would start`;
  return `${size}. ${plural(errors, 'error')}, ${plural(findings.length - errors, 'warning')}.`;
}

export function ruleLines({ rules = [] }: Report): string[] {
  return capped(
    rules.map(({ kind, namespace, name, change }) =>
      oneLine(`${change} ${kind} ${namespace ? `${namespace}/` : ''}${name}`),
    ),
  );
}

export function wavesOf({ waves }: PlannedRollout): string {
  const named = waves.map(
    ({ name, clusters, approvals }) => `${name} (${clusters.length}${approvals > 0 ? ', approval' : ''})`,
  );
  const more = named.length > WAVES_SHOWN ? [`${named.length - WAVES_SHOWN} more`] : [];
  return [...named.slice(0, WAVES_SHOWN), ...more].join(', ');
}

/** Each error once, and each kind of warning once, with the rollouts that have it. */
export function findingLines({ rollouts, warnings }: Report): string[] {
  const all = rollouts.flatMap((rollout) => rollout.warnings.map((finding) => ({ rollout, finding })));
  const keyOf = (finding: Finding): string => (isError(finding) ? finding.message : finding.code);
  const linesOf = (found: typeof all): string[] =>
    grouped(found, ({ finding }) => keyOf(finding)).map(([first, ...rest]) => {
      const others = [...new Set(rest.map(({ rollout }) => nameOf(rollout)))];
      const line = describeFinding(first.finding, titleOf(first.rollout));
      return others.length > 0 ? `${line}. Likewise ${oneLine(listOf(others))}` : line;
    });
  return [
    ...warnings.map((finding) => describeFinding(finding)),
    ...capped(linesOf(all.filter(({ finding }) => isError(finding)))),
    ...linesOf(all.filter(({ finding }) => !isError(finding))),
  ];
}

export function holdLines(rollouts: readonly PlannedRollout[]): string[] {
  const holds = rollouts.flatMap(({ heldBy, namespace }) => heldBy.map((hold) => ({ hold, namespace })));
  const groups = grouped(holds, ({ hold, namespace }) =>
    hold.kind === 'ChangeFreeze' ? hold.name : `${namespace}/${hold.name}`,
  );
  return capped(
    groups.map((group) => {
      const clusters = [...new Set(group.flatMap(({ hold }) => hold.clusters))];
      return oneLine(
        `${describeHold({ ...group[0].hold, clusters })}, in ${plural(group.length, 'rollout')}`,
      );
    }),
  );
}

/** Rollouts that go the same way share a row. One that leaves clusters is always named. */
function overview({ rollouts, rules }: Report): string {
  const cellsOf = (rollout: PlannedRollout): (string | number | undefined)[] => [
    ...(rules ? [effectOf(rollout)] : []),
    rollout.fleetStrategy ? `FleetStrategy ${rollout.fleetStrategy.name}` : rollout.strategy,
    sizeOf(rollout),
    wavesOf(rollout) || undefined,
    rollout.shortestSeconds > 0 ? shortDuration(rollout.shortestSeconds * 1000) : undefined,
  ];
  const groups = grouped(byConcern(rollouts), (rollout) =>
    JSON.stringify([cellsOf(rollout), rollout.change?.leaving.length ? nameOf(rollout) : '']),
  );
  const rows = groups.map((group) => [listOf(group.map(nameOf), 2), ...cellsOf(group[0])]);
  const header = ['ROLLOUTS', ...(rules ? ['CHANGE'] : []), 'STRATEGY', 'CLUSTERS', 'WAVES', 'AT THE LEAST'];
  const hidden = groups.slice(MOST_ROWS).flat().length;
  return `${table(header, rows.slice(0, MOST_ROWS))}${hidden > 0 ? `\nand ${hidden} more` : ''}`;
}

/** What a reviewer must not miss comes first, in case the rest is cut: errors, losses, and then rollouts. */
export function byConcern(rollouts: readonly PlannedRollout[]): PlannedRollout[] {
  const rank = ({ warnings, change }: PlannedRollout): number =>
    [
      warnings.some(isError),
      change?.objects.some((each) => each.change === 'Pruned'),
      change?.leaving.length,
      change?.startsRollout,
      true,
    ].findIndex(Boolean);
  return rollouts.toSorted((a, b) => rank(a) - rank(b));
}

function nameOf({ namespace, owner }: PlannedRollout): string {
  return `${namespace}/${owner.kind === 'PolicySet' ? 'policyset/' : ''}${owner.name}`;
}

function capped(lines: string[]): string[] {
  return lines.length > MOST_ROWS
    ? [...lines.slice(0, MOST_ROWS), `and ${lines.length - MOST_ROWS} more`]
    : lines;
}

function grouped<T>(items: readonly T[], keyOf: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}
