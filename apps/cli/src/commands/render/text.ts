import { structuredPatch } from 'diff';
import { ANNOTATIONS, printable, type Policy } from '#api';
import type { CopyChange } from '#replica';
import { stringifyYaml } from '#templates/yaml';
import { paint, type Tone } from '../../colour.js';

export interface RenderedCopy {
  policy: string;
  namespace: string;
  cluster: string;
  /** Whether the policy is bound to this cluster. If not, this is what it would get. */
  placed: boolean;
  error?: string;
  changes: CopyChange[];
  /** The overrides that name the policy and changed nothing in this copy. */
  unusedOverrides: string[];
  replica: Policy;
}

const CONTEXT_LINES = 2;
const MAX_CHANGED_LINES = 2000;

type Note = [text: string, tone?: Tone];

/** The replica as YAML, under comments that tell how it was made, so the whole can be piped on as YAML. */
export function describeCopy(copy: RenderedCopy): string {
  const { policy, namespace, cluster, changes, unusedOverrides, replica } = copy;
  const notes: Note[] = [[`Policy ${namespace}/${policy} as ${cluster} gets it once released`, 'strong']];
  if (!copy.placed) notes.push([`No binding places it on ${cluster}; this is what it would get`, 'warning']);
  if (replica.metadata.annotations?.[ANNOTATIONS.encryptionIv]) {
    notes.push(["Secrets are encrypted with a throwaway key, not with the cluster's", 'faint']);
  }
  notes.push(...changes.flatMap(describeChange));
  if (copy.error) notes.push([''], [`Failed: ${copy.error}`, 'bad']);
  else if (changes.length === 0) notes.push(['No stage changed anything', 'faint']);
  if (unusedOverrides.length > 0) {
    notes.push([''], [`Overrides that change nothing here: ${unusedOverrides.join(', ')}`, 'faint']);
  }
  const comments = notes.flatMap(([text, tone]) =>
    text.split('\n').map((line) => paint(tone, `# ${line}`.trimEnd())),
  );
  return [...comments, printable(stringifyYaml(replica).trimEnd())].join('\n');
}

function describeChange({ stage, rule, subject, before, after }: CopyChange): Note[] {
  const author = rule ? `${stage}, tier ${rule.tier}, ${rule.name}` : stage;
  const patch = structuredPatch('', '', stringifyYaml(before), stringifyYaml(after), '', '', {
    context: CONTEXT_LINES,
    maxEditLength: MAX_CHANGED_LINES,
  });
  const lines = patch
    ? patch.hunks.flatMap((hunk, index) => (index > 0 ? ['  ...', ...hunk.lines] : hunk.lines))
    : [` More than ${MAX_CHANGED_LINES} lines change`];
  const toneOf = (line: string): Tone =>
    line.startsWith('+') ? 'good' : line.startsWith('-') ? 'bad' : 'faint';
  return [
    [''],
    [`${author}: ${subject}`, 'strong'],
    ...lines.map((line): Note => [`  ${line}`, toneOf(line)]),
  ];
}
