import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { emit } from '../../export-command.js';
import { questionOf, type Question } from './question.js';

const PATHS = ['file', 'path', 'folder'];
/** The user's shell is blocked meanwhile. */
const PATIENCE_MS = 3000;
/** Bash puts a word on the command line unquoted, so none may mean anything to a shell. */
const PLAIN_WORD = /^[\w.:@/-]+$/;

export async function run(program: Command, words: string[], index: number): Promise<void> {
  const question = questionOf(program, words, index);
  const names = question.placeholder && question.suggestions.length === 0 ? await namesInTime(question) : [];
  await emit(answerTo(question, names, words[index] ?? ''));
  // A hub that does not answer would keep the process, and so the shell, waiting.
  process.exit();
}

export function answerTo(
  { suggestions, placeholder = '', kept }: Question,
  names: string[],
  typed: string,
): string {
  if (PATHS.includes(placeholder)) return 'files\n';
  const lines = [...suggestions, ...names.map((word) => ({ word, meaning: undefined }))]
    .filter(({ word }) => PLAIN_WORD.test(word) && (kept + word).startsWith(typed))
    .map(({ word, meaning }) => `${kept}${word}${meaning ? `\t${meaning}` : ''}\n`);
  return `words\n${lines.join('')}`;
}

/** With no kubeconfig or no hub there are no names. The command itself will say what is wrong. */
async function namesInTime(question: Question): Promise<string[]> {
  if (PATHS.includes(question.placeholder ?? '')) return [];
  const { namesFor } = await import('./names.js');
  return Promise.race([namesFor(question).catch(() => []), sleep(PATIENCE_MS, [])]);
}
