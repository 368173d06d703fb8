// Follows a page of the manual as a reader would: saves its files, runs its commands, and compares the output.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run, type RunOptions } from './cli.js';
import { eventually } from './polling.js';

interface Command {
  line: string;
  /** Lines that it must print, in this order, among any others. */
  shown: string[];
  code: number;
}

export type Step = Command | { file: string; text: string };

/** Names that differ from run to run. A later command that has the page's gets the one that was printed. */
const NAMES = [/\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/, /\b[0-9a-f]{8}\b/];
/** Text that differs from run to run. `…` stands for any. */
const VARYING = [/\d{4}-\d\d-\d\dT[\d:.]+Z/, /(?<=\bin )\d+[dhms]\w*|\b\d+[dhms]\w*(?= ago)/];
const PARTS = new RegExp(`(…| +|${[...NAMES, ...VARYING].map(({ source }) => source).join('|')})`);

/** A reader would look again. Any other command must be right the first time. */
const ONLY_LOOKS =
  /^(tranche (status|list|diff|explain|history|revisions|leftovers|compliance)|kubectl (--kubeconfig \S+ )?get) /;

/** A YAML block is saved under the name in its first line. `$ echo $?` states the exit code before it. */
export function stepsOf(markdown: string): Step[] {
  const blocks = [...markdown.matchAll(/^( *)```(\w*)\n([^]*?)^\1```/gm)];
  return blocks.flatMap(([, indent = '', language, body = '']): Step[] => {
    const text = body.replace(new RegExp(`^${indent}`, 'gm'), '');
    const file = /^# (\S+\.yaml)\n/.exec(text)?.[1];
    if (language === 'yaml' && file) return [{ file, text }];
    if (language === 'console' && text.startsWith('$ ')) return commandsOf(text);
    throw new Error(`This block would not be run:\n${text}`);
  });
}

function commandsOf(transcript: string): Command[] {
  const commands: Command[] = [];
  for (const entry of transcript
    .replace(/ \\\n +/g, ' ')
    .split(/^\$ /m)
    .slice(1)) {
    const [line = '', ...shown] = entry.split('\n').filter((each) => each.trim() !== '');
    const before = commands.at(-1);
    if (line === 'echo $?' && before) before.code = Number(shown[0]);
    else commands.push({ line, shown, code: 0 });
  }
  return commands;
}

export async function follow(markdown: string, options: RunOptions & { cwd: string }): Promise<void> {
  const names = new Map<string, string>();
  const steps = stepsOf(markdown);
  if (steps.length === 0) throw new Error('The page has nothing to run.');
  for (const step of steps) {
    if ('file' in step) {
      writeFileSync(join(options.cwd, step.file), step.text);
      continue;
    }
    const line = [...names].reduce((text, [shown, real]) => text.replaceAll(shown, real), step.line);
    const attempt = async (): Promise<void> => {
      const { code, stdout } = await run('bash', ['-o', 'pipefail', '-c', `exec 2>&1; ${line}`], options);
      try {
        if (code !== step.code) throw new Error(`exit code ${step.code}, and not ${code}`);
        for (const [shown, real] of compare(step.shown, stdout)) names.set(shown, real);
      } catch (error) {
        throw new Error(`The page expects ${(error as Error).message}\n$ ${line}\n${stdout}`, {
          cause: error,
        });
      }
    };
    await (ONLY_LOOKS.test(line) ? eventually(attempt) : attempt());
  }
}

/** Throws unless the output has the lines, and gives each of the page's names with the real one. */
export function compare(shown: readonly string[], output: string): [string, string][] {
  let rest = output.split('\n').map((line) => line.trim());
  return shown.flatMap((line) => {
    const parts = line.trim().split(PARTS);
    const pattern = new RegExp(`^${parts.map(patternOf).join('')}$`);
    const index = rest.findIndex((each) => pattern.test(each));
    const [, ...real] = pattern.exec(rest[index] ?? '') ?? [];
    if (index < 0) throw new Error(`the line\n${line}`);
    rest = rest.slice(index + 1);
    const names = parts.filter(
      (part, position) => position % 2 === 1 && NAMES.some((name) => name.test(part)),
    );
    return names.map((name, position): [string, string] => [name, real[position] ?? '']);
  });
}

/** `split` puts the separators at the odd positions. */
function patternOf(part: string, position: number): string {
  if (position % 2 === 0) return part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  if (part === '…') return '.*';
  if (part.startsWith(' ')) return ' +';
  const name = NAMES.find((each) => each.test(part));
  return name ? `(${name.source})` : '\\d[\\w:.-]*';
}
