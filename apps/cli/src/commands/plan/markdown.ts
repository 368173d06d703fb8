// A comment for a pull request. Users' text stands only inside code, where it can link, mention and hide nothing.
import { stripVTControlCharacters } from 'node:util';
import { printable } from '#api';
import { plural } from '#planner';
import type { PlannedRollout, Report } from './report.js';
import { byConcern, findingLines, holdLines, ruleLines, totalsOf, wavesOf } from './summary.js';
import { describePlan, effectOf, oneLine, sizeOf, titleOf } from './text.js';

/** GitHub takes 65,536 characters, and a pipeline may add some of its own. */
const MOST_BYTES = 60_000;
const BLOCK_BYTES = 8000;
const MOST_ROWS = 30;
const LINE_LENGTH = 500;
const CELL_LENGTH = 120;

export function asMarkdown(report: Report): string {
  const rollouts = byConcern(report.rollouts);
  const notes = [...findingLines(report), ...ruleLines(report), ...holdLines(rollouts)];
  const parts = [
    '### Tranche plan',
    totalsOf(report),
    ...(rollouts.length > 0 ? [overview(rollouts, report.rules !== undefined)] : []),
    ...(notes.length > 0 ? [block(notes.join('\n'))] : []),
  ];
  let room = MOST_BYTES - Buffer.byteLength(parts.join('\n\n'));
  for (const [index, rollout] of rollouts.entries()) {
    const details = `<details>\n<summary><code>${html(titleOf(rollout))}</code></summary>\n\n${block(describePlan(rollout))}\n\n</details>`;
    room -= Buffer.byteLength(details) + 2;
    if (room < 0) {
      parts.push(
        `The details of ${plural(rollouts.length - index, 'more rollout')} do not fit. \`--details\` prints all.`,
      );
      break;
    }
    parts.push(details);
  }
  return parts.join('\n\n');
}

function overview(rollouts: readonly PlannedRollout[], compared: boolean): string {
  const row = (...cells: (string | number)[]): string => `| ${cells.join(' | ')} |`;
  const hidden = rollouts.length - MOST_ROWS;
  return [
    row('Rollout', compared ? 'Change' : 'Strategy', 'Clusters', 'Waves'),
    row('---', '---', '--:', '---'),
    ...rollouts
      .slice(0, MOST_ROWS)
      .map((each) =>
        row(
          cell(titleOf(each)),
          compared ? effectOf(each) : each.strategy,
          sizeOf(each),
          cell(wavesOf(each)),
        ),
      ),
    ...(hidden > 0 ? [row(`and ${hidden} more`, '', '', '')] : []),
  ].join('\n');
}

function cell(text: string): string {
  const safe = oneLine(text).replace(/[`|<]/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`);
  return safe && `\`${printable(safe, CELL_LENGTH)}\``;
}

function html(text: string): string {
  return printable(oneLine(text), CELL_LENGTH).replace(/[^\w ./-]/gu, (mark) => `&#${mark.codePointAt(0)};`);
}

/** No run of backticks is left that could close the fence. */
function block(text: string): string {
  const lines = stripVTControlCharacters(text)
    .replace(/`{3,}/g, '``')
    .split('\n')
    .map((line) => printable(line, LINE_LENGTH));
  let room = BLOCK_BYTES;
  const kept = lines.filter((line) => (room -= Buffer.byteLength(line) + 1) >= 0);
  const more = kept.length < lines.length ? [`and ${plural(lines.length - kept.length, 'more line')}`] : [];
  return ['```text', ...kept, ...more, '```'].join('\n');
}
