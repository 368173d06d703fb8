import { afterEach, expect, it, vi } from 'vitest';
import { createProgram } from '../../program.js';
import { questionOf } from './question.js';
import { answerTo } from './run.js';

const program = await createProgram();
afterEach(() => vi.unstubAllEnvs());

/** `^` ends the word that is being typed. */
function ask(line) {
  const index = line.split(' ').findIndex((word) => word.endsWith('^'));
  const words = line.replace('^', '').split(' ');
  return { question: questionOf(program, words, index), typed: words[index] };
}

function offered(line, names = []) {
  const { question, typed } = ask(line);
  return answerTo(question, names, typed)
    .trimEnd()
    .split('\n')
    .map((answer) => answer.split('\t')[0]);
}

it.each([
  ['appr^', ['words', 'approve']],
  ['_^', ['words']],
  ['sandbox sto^', ['words', 'stop']],
  ['status web --w^', ['words', '--watch']],
  ['list -o ^', ['words', 'json', 'yaml']],
  ['list --output=y^', ['words', '--output=yaml']],
  ['completion ^', ['words', 'bash', 'zsh', 'fish']],
  ['plan -f one.yaml ^', ['files']],
  ['status --kubeconfig=^', ['files']],
  ['nonsense --nothing=^', ['words']],
])('completes "%s" with no hub', (line, expected) => {
  expect(offered(line)).toEqual(expected);
});

it.each([
  ['status ^', { placeholder: 'name' }],
  ['status web ^', { placeholder: undefined }],
  ['status -w ^ -n shop', { placeholder: 'name', flags: { namespace: 'shop' } }],
  ['status -nshop --context=hub ^', { flags: { namespace: 'shop', context: 'hub' } }],
  ['pause web -n shop db ^', { placeholder: 'names', operands: ['web', 'db'] }],
  ['diff web --wave ^', { placeholder: 'wave', operands: ['web'] }],
  ['skip web --cluster=a,b^', { placeholder: 'clusters', kept: '--cluster=a,' }],
  ['except web --name ^', { placeholder: undefined }],
  ['plan --fail a ^', { placeholder: 'cluster' }],
  ['sandbox stop ^', { placeholder: 'part' }],
])('knows what "%s" asks for', (line, expected) => {
  expect(ask(line).question).toMatchObject(expected);
});

it("takes a flag's twin from the environment", () => {
  vi.stubEnv('TRANCHE_NAMESPACE', 'shop');
  expect(ask('status ^').question.flags.namespace).toBe('shop');
});

it('offers no name that a shell would act on', () => {
  const names = ['web', 'policyset/base', 'a b', '$(date)', 'a;b', 'a\nb', '\u001b[2J', '*'];
  expect(offered('status ^', names)).toEqual(['words', 'web', 'policyset/base']);
});
