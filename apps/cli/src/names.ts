import { CliError } from './errors.js';

/** What a NAME argument stands for. */
export interface Subject {
  kind: 'Policy' | 'PolicySet';
  name: string;
}

const KIND_WORDS = new Map<string, Subject['kind']>([
  ['policy', 'Policy'],
  ['policies', 'Policy'],
  ['plc', 'Policy'],
  ['policyset', 'PolicySet'],
  ['policysets', 'PolicySet'],
  ['plcset', 'PolicySet'],
]);

const OBJECT_NAME = /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/;

/** Reads `web`, `policy/web` or `policyset/base`, and the longer forms that `kubectl -o name` prints. */
export function parseName(argument: string): Subject {
  const kind = kindIn(argument);
  const name = argument.slice(argument.indexOf('/') + 1);
  if (kind === undefined || !OBJECT_NAME.test(name)) {
    throw new CliError(`"${argument}" is not a NAME. Give a Policy's name, or policyset/<name>.`);
  }
  return { kind, name };
}

/** The NAME to type for a subject. */
export function formatName({ kind, name }: Subject): string {
  return kind === 'Policy' ? name : `policyset/${name}`;
}

/** Whether the argument is meant as a NAME, and not as an object of some other type. */
export function isName(argument: string): boolean {
  return kindIn(argument) !== undefined;
}

function kindIn(argument: string): Subject['kind'] | undefined {
  const slash = argument.indexOf('/');
  const type = slash < 0 ? 'policy' : argument.slice(0, slash).toLowerCase();
  return KIND_WORDS.get(type.replace(/\.policy\.open-cluster-management\.io$/, ''));
}
