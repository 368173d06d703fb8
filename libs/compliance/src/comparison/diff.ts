import type { KubeObject } from '#api';
import { stringifyYaml } from '#templates/yaml';
import { structuredPatch } from 'diff';
import { maskSecrets, type Secrecy } from '../secrecy.js';
import { comparable } from './objects.js';

const CONTEXT_LINES = 5;
const HEADER_LINES = 3;
const SHOWN_LINES = 50;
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

/** The difference between two versions of an object, where `recordDiff` wants it. */
export function recordedDiff(
  before: KubeObject,
  after: KubeObject,
  { recordDiff, secrecy }: { recordDiff?: string; secrecy: Secrecy },
): { diff?: string; loggedDiff?: string } {
  if (recordDiff === 'None') return {};
  if (recordDiff === 'Log') return { loggedDiff: diffLines(before, after, secrecy).join('\n') };
  const sensitive = secrecy !== 'none' || SENSITIVE_KINDS.includes(`${before.apiVersion} ${before.kind}`);
  if (sensitive && recordDiff !== 'InStatus') return { diff: REDACTED };

  const lines = diffLines(before, after, secrecy);
  if (lines.length <= HEADER_LINES + SHOWN_LINES) return { diff: lines.join('\n') };
  const notice = `# Truncated: showing ${SHOWN_LINES}/${lines.length} diff lines:`;
  return { diff: [notice, ...lines.slice(0, HEADER_LINES + SHOWN_LINES)].join('\n') };
}

/** As in OCM, each document ends in a blank line and the diff in an empty one, and both are counted. */
function diffLines(before: KubeObject, after: KubeObject, secrecy: Secrecy): string[] {
  const [existing, updated] = maskSecrets(comparable(before), comparable(after), secrecy);
  const patch = structuredPatch(
    '',
    '',
    `${stringifyYaml(existing)}\n`,
    `${stringifyYaml(updated)}\n`,
    '',
    '',
    {
      context: CONTEXT_LINES,
      maxEditLength: MAX_CHANGED_LINES,
    },
  );
  if (!patch) return [`# The difference is not shown: more than ${MAX_CHANGED_LINES} lines change.`];
  const name = [before.metadata.namespace, before.metadata.name].filter(Boolean).join('/');
  const hunks = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines.map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}...` : line)),
  ]);
  return [`--- ${name} : existing`, `+++ ${name} : updated`, ...hunks, ''];
}
