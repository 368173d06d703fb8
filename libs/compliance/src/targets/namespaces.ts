import { compareNames, KINDS, LIMITS, matchesSelector, type KubeObject } from '#api';
import { compileRegex, RegexTooLargeError } from '#api/regex';
import { RE2JS } from 're2js';
import type { ClusterReader } from '../port.js';
import { SelectorReader } from './selectors.js';

const FIELDS = ['include', 'exclude', 'matchLabels', 'matchExpressions', 'terminatingInclusion'] as const;

const read = new SelectorReader(
  'namespaceSelector error',
  'Error filtering namespaces with provided namespaceSelector',
);

const TOO_LARGE = 'its patterns are too long or too many; list plain names, or select by label';

/** Undefined for a selector that picks nothing by its very form: an absent one, or `exclude` alone. */
function compile(selector: unknown): ((namespace: KubeObject) => boolean) | undefined {
  const { include, exclude, terminatingInclusion, ...labels } = read.fields(selector ?? {}, FIELDS);
  const [included, excluded] = [read.strings(include, 'include'), read.strings(exclude, 'exclude')];
  const hasLabels = (labels.matchLabels ?? labels.matchExpressions) != null;
  if (included.length === 0 && !hasLabels) return undefined;

  const labelSelector = hasLabels ? read.labelSelector(labels) : undefined;
  let size = 0;
  const spend = (amount: number): void => {
    if ((size += amount) > LIMITS.regexSize) throw new RegexTooLargeError();
  };
  const includes = (included.length > 0 ? included : ['*']).map((glob) => compileGlob(glob, spend));
  const excludes = excluded.map((glob) => compileGlob(glob, spend));
  return ({ metadata }) =>
    !(terminatingInclusion === 'Never' && metadata.deletionTimestamp) &&
    matchesSelector(labelSelector, metadata.labels) &&
    includes.some((glob) => glob(metadata.name)) &&
    !excludes.some((glob) => glob(metadata.name));
}

function compileGlob(glob: string, spend: (size: number) => void): (name: string) => boolean {
  if (!/[*?[\\]/.test(glob)) return (name) => name === glob;
  if (glob.length > LIMITS.regexCharacters) read.fail(TOO_LARGE);
  const pattern = glob.replace(/\[[^\]]+\]|\\.|./gs, (token) => {
    if (token === '*' || token === '?') return token === '*' ? '.*' : '.';
    // A lone [ or \ is passed on, so that the pattern fails to compile.
    return token.startsWith('[') || token === '\\' ? token : RE2JS.quote(token.slice(-1));
  });
  try {
    const { program } = compileRegex(pattern, spend);
    return (name) => program.matcher(name).matches();
  } catch (error) {
    return read.fail(error instanceof RegexTooLargeError ? TOO_LARGE : `"${glob}" is not a valid pattern`);
  }
}

/** The sorted names of the namespaces that a `namespaceSelector` picks. Throws if it is malformed. */
export function selectNamespaces(selector: unknown, namespaces: readonly KubeObject[]): string[] {
  const picks = compile(selector);
  const names = picks ? namespaces.filter(picks).map(({ metadata }) => metadata.name) : [];
  return names.sort(compareNames);
}

/** The namespaces that a `namespaceSelector` picks on a cluster, or undefined if there is no such selector. */
export async function findNamespaces(
  selector: unknown,
  reader: ClusterReader,
): Promise<string[] | undefined> {
  return compile(selector) && selectNamespaces(selector, await reader.list(KINDS.Namespace));
}
