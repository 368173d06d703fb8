import { printable, type KubeObject } from '#api';
import { stringifyYaml } from '#templates/yaml';
import { structuredPatch } from 'diff';
import { maskSecrets, type Secrecy } from '../secrecy.js';
import { comparable } from './objects.js';
import { differingPaths } from './paths.js';

const CONTEXT_LINES = 5;
const HEADER_LINES = 3;
const SHOWN_LINES = 50;
const MAX_FIELDS = 20;
const MAX_FIELD_LENGTH = 200;
const MAX_LINE_LENGTH = 1000;
/** Diffing takes time in proportion to the square of this. */
const MAX_CHANGED_LINES = 2000;

const REDACTED =
  '# The difference is redacted because it contains sensitive data. To override, the ' +
  'spec["object-templates"][].recordDiff field must be set to "InStatus" for the difference to be recorded ' +
  'in the policy status. Consider existing access to the ConfigurationPolicy objects and the etcd ' +
  'encryption configuration before you proceed with an override.';

const SENSITIVE_KINDS = [
  'v1 ConfigMap',
  'route.openshift.io/v1 Route',
  'oauth.openshift.io/v1 OAuthAccessToken',
  'oauth.openshift.io/v1 OAuthAuthorizeToken',
];

/** How much of an object may be shown. */
export interface Disclosure {
  recordDiff?: string;
  secrecy: Secrecy;
}

/** The difference between two versions of an object, where `recordDiff` wants it. A new object has no `before`. */
export function recordedDiff(
  before: KubeObject | undefined,
  after: KubeObject,
  disclosure: Disclosure,
  shownLines = SHOWN_LINES,
): { diff?: string; loggedDiff?: string; fields?: string[] } {
  const { recordDiff, secrecy } = disclosure;
  if (recordDiff === 'None') return {};
  if (recordDiff === 'Log') return { loggedDiff: diffLines(before, after, secrecy).join('\n') };
  const fields = before && shownFields(differingPaths(comparable(before), comparable(after)), disclosure);
  if (isRedacted(after, disclosure)) return { diff: REDACTED, fields };

  const lines = diffLines(before, after, secrecy);
  if (lines.length <= HEADER_LINES + shownLines) return { diff: lines.join('\n'), fields };
  const notice = `# Truncated: showing ${shownLines}/${lines.length} diff lines:`;
  return { diff: [notice, ...lines.slice(0, HEADER_LINES + shownLines)].join('\n'), fields };
}

export function isRedacted({ apiVersion, kind }: KubeObject, { recordDiff, secrecy }: Disclosure): boolean {
  return (
    recordDiff !== 'InStatus' && (secrecy !== 'none' || SENSITIVE_KINDS.includes(`${apiVersion} ${kind}`))
  );
}

/** A path holds keys and items' names, which a template may have made from a secret. */
export function shownFields(paths: string[], { recordDiff, secrecy }: Disclosure): string[] | undefined {
  if (secrecy === 'anywhere' || recordDiff === 'None' || recordDiff === 'Log') return undefined;
  const distinct = [...new Set(paths)];
  const shown = distinct.slice(0, MAX_FIELDS).map((path) => printable(path, MAX_FIELD_LENGTH));
  return distinct.length > MAX_FIELDS ? [...shown, `and ${distinct.length - MAX_FIELDS} more`] : shown;
}

/** As in OCM, each document ends in a blank line and the diff in an empty one, and both are counted. */
function diffLines(before: KubeObject | undefined, after: KubeObject, secrecy: Secrecy): string[] {
  const [existing, updated] = maskSecrets(comparable(before ?? after), comparable(after), secrecy);
  const patch = structuredPatch(
    '',
    '',
    before ? `${stringifyYaml(existing)}\n` : '\n',
    `${stringifyYaml(updated)}\n`,
    '',
    '',
    {
      context: CONTEXT_LINES,
      maxEditLength: MAX_CHANGED_LINES,
    },
  );
  if (!patch) return [`# The difference is not shown: more than ${MAX_CHANGED_LINES} lines change.`];
  const name = [after.metadata.namespace, after.metadata.name].filter(Boolean).join('/');
  const hunks = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines.map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}...` : line)),
  ]);
  return [`--- ${name} : existing`, `+++ ${name} : updated`, ...hunks, ''];
}
