import { printable } from '#api';
import type { Rollout } from '#steering';
import { paint } from '../../colour.js';
import { formatName } from '../../names.js';
import { progressBar } from '../../steering/bar.js';
import { statusCell, table, tableWidth, type Cell } from '../../table.js';
import { columnsOf, cut, wrap } from '../../width.js';

export interface ListLayout {
  namespaces?: boolean;
  /** The terminal's. With none, nothing is left out. */
  width?: number;
}

interface Column {
  title: string;
  cell: (rollout: Rollout) => Cell;
}

const MESSAGE_LINES = 2;
const INDENT = '  ';

const NAMESPACE: Column = { title: 'NAMESPACE', cell: ({ namespace }) => namespace };
const NAME: Column = { title: 'NAME', cell: ({ owner }) => formatName(owner) };
const STATUS = ownColumn('STATUS', ({ rolloutStatus }) => statusCell(rolloutStatus));
const COUNT = ownColumn('PROGRESS', countOf);
const BAR = ownColumn('PROGRESS', (rollout) => [
  ...progressBar(rollout.summary, 10),
  { text: ` ${countOf(rollout)}` },
]);
const REASON: Column = {
  title: 'REASON',
  cell: ({ reason, needsPerson }) => ({ text: reason, tone: needsPerson ? 'warning' : undefined }),
};
const MESSAGE: Column = { title: 'MESSAGE', cell: ({ message }) => message };

/** From the widest to the narrowest. The reason says more than the status, so it stays longest. */
const LAYOUTS = [[STATUS, BAR, REASON], [STATUS, COUNT, REASON], [COUNT, REASON], [REASON]];

/** Where the table is too wide, messages move below their rows, and then columns go. Names are cut last. */
export function describeList(rollouts: readonly Rollout[], { namespaces, width }: ListLayout): string {
  const names = namespaces ? [NAMESPACE, NAME] : [NAME];
  const grid = (columns: Column[]): [string[], Cell[][]] => [
    columns.map(({ title }) => title),
    rollouts.map((rollout) => columns.map(({ cell }) => cell(rollout))),
  ];
  const whole = [...names, STATUS, BAR, REASON, MESSAGE];
  if (!width || tableWidth(...grid(whole)) <= width) return table(...grid(whole));

  const layout = LAYOUTS.map((rest) => [...names, ...rest]).find(
    (columns) => tableWidth(...grid(columns)) <= width,
  );
  if (!layout) return rollouts.flatMap((rollout) => stacked(rollout, namespaces, width)).join('\n');
  const [header, ...rows] = table(...grid(layout)).split('\n');
  const lines = rollouts.flatMap((rollout, index) => [
    rows[index],
    ...(rollout.reason === 'Succeeded' ? [] : below(rollout.message, width)),
  ]);
  return [header, ...lines].join('\n');
}

function stacked(rollout: Rollout, namespaces: boolean | undefined, width: number): string[] {
  const name = printable(`${formatName(rollout.owner)}${namespaces ? ` in ${rollout.namespace}` : ''}`);
  return [paint('strong', cut(name, width)), ...below(`${rollout.reason}: ${rollout.message}`, width)];
}

function below(message: string, width: number): string[] {
  const text = printable(message).replace(/\s+/g, ' ').trim();
  if (text === '') return [];
  return wrap(text, width - columnsOf(INDENT), MESSAGE_LINES).map((line) => INDENT + paint('faint', line));
}

/** The record of a policy that a set rolls out stays Progressing for good, whatever the set has done. */
function ownColumn(title: string, cell: Column['cell']): Column {
  return { title, cell: (rollout) => (rollout.reason === 'GovernedBySet' ? undefined : cell(rollout)) };
}

function countOf({ summary }: Rollout): string {
  return `${summary.succeeded}/${summary.clusters}`;
}
