const MAX_LISTED = 20;

export type FieldPath = readonly (string | number)[];

export interface Problem {
  file: string;
  line?: number;
  /** Such as `Policy web`. */
  object?: string;
  path?: FieldPath;
  message: string;
}

/** Mistakes in files. The message has one line for each: `file:line: Kind name: field: what to do`. */
export class ManifestError extends Error {
  override readonly name = 'ManifestError';

  constructor(readonly problems: Problem[]) {
    const unlisted = problems.length - MAX_LISTED;
    const lines = problems.slice(0, MAX_LISTED).map(describe);
    super([...lines, ...(unlisted > 0 ? [`and ${unlisted} more`] : [])].join('\n'));
  }
}

interface Located {
  file: string;
  object: { kind: string; metadata: { name?: string } };
  lineOf: (path: FieldPath) => number;
}

/** A problem with one field of an object that was read. */
export function problemAt({ file, object, lineOf }: Located, path: FieldPath, message: string): Problem {
  const title = [object.kind, object.metadata.name].filter(Boolean).join(' ');
  return { file, line: lineOf(path), object: title, path, message };
}

function describe({ file, line, object, path = [], message }: Problem): string {
  const field = path.map((part) => (typeof part === 'number' ? `[${part}]` : `.${part}`)).join('');
  const place = line === undefined ? file : `${file}:${line}`;
  return [place, object, field.replace(/^\./, ''), message]
    .filter(Boolean)
    .join(': ')
    .replaceAll('\n', '\\n');
}
