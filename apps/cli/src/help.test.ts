import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { COMMAND_GROUPS } from './help.js';
import { createProgram } from './program.js';

const program = await createProgram();
const within = (parent) => parent.createHelp().visibleCommands(parent);
const everyCommand = (parent) => within(parent).flatMap((each) => [each, ...everyCommand(each)]);
const pathOf = (command) => (command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name());
const HEADINGS = ['Arguments:', 'Options:', 'Commands:', 'Exit codes:', 'Examples:'];

function helpOf(command) {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part), getOutHelpWidth: () => 80 }).outputHelp();
  return text;
}

// It parses as the command does, and runs nothing.
for (const command of everyCommand(program)) command.action(() => undefined);

it('lists every command on one line of 80 columns, under a known heading', () => {
  const text = helpOf(program);
  expect(text.match(/^[A-Z][a-z ]+:$/gm)).toEqual(['Options:', ...COMMAND_GROUPS]);
  expect(text.split('\n').filter((line) => line.length > 80 || /^ {7}/.test(line))).toEqual([]);
});

it('has every command in the reference', () => {
  const reference = readFileSync(new URL('../../../docs/cli.md', import.meta.url), 'utf8');
  const names = within(program).map((command) => command.name());
  expect(names.filter((name) => !new RegExp(`\`${name}[\` ]`).test(reference))).toEqual([]);
});

it('gives a short flag one meaning, and a common flag one form', () => {
  const options = everyCommand(program).flatMap((command) => command.options);
  // Released flags: -l always takes labels, and what they are of differs.
  const shared = options.filter(
    ({ short, long }) => (short && short !== '-l') || /^--(kubeconfig|context|reason)$/.test(long),
  );
  const forms = [...new Set(shared.map(({ flags }) => flags))];
  const starts = forms.map((flags) => flags.split(/[, ]/)[0]);
  expect(
    forms.filter((_, index) => starts.indexOf(starts[index]) !== starts.lastIndexOf(starts[index])),
  ).toEqual([]);
});

describe.each(everyCommand(program).map((command) => [pathOf(command), command]))(
  '%s --help',
  (path, command) => {
    const text = helpOf(command);
    const [before, examples = ''] = text.split('\nExamples:\n');

    it('has the usual parts in the usual order, within 80 columns', () => {
      const headings = text.match(/^[A-Z][a-z ]+:$/gm);
      expect(headings).toEqual(HEADINGS.filter((heading) => headings.includes(heading)));
      expect(before).not.toMatch(/^Exit(?! codes:)/m);
      expect(before.split('\n').filter((line) => line.length > 80)).toEqual([]);
    });

    it('says what it does as an order, and what each argument and flag is as a phrase', () => {
      const summary = command.summary() || command.description();
      expect(summary).toMatch(/^[A-Z].*[^.]$/);
      for (const sentence of [summary, command.description()])
        expect(sentence).toMatch(/^[A-Z][a-z]*([^s]|ss) /);
      for (const { description } of [...command.registeredArguments, ...command.options])
        expect(description).toMatch(/^[^A-Z].*[^.]$/);
      for (const argument of command.registeredArguments) expect(argument.name()).toMatch(/^[a-z-]+$/);
    });

    it('ends with examples that the command accepts', async () => {
      const lines = examples.trimEnd().split('\n');
      for (const line of lines) {
        expect(line).toMatch(new RegExp(`^  .*${path}\\b`));
        const [, call] = /tranche ([^|>)]*)/.exec(line);
        await program.parseAsync(call.match(/"[^"]*"|'[^']*'|\S+/g), { from: 'user' });
      }
    });
  },
);
