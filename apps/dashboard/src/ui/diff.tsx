import './diff.css';
import type { ReactNode } from 'react';
import type { Tone } from './looks.js';

interface ObjectDiffProps {
  title: string;
  reason: string;
  diff?: string;
  fields?: string[];
  /** Where it comes from, such as a set's member. */
  source?: string;
  tone?: Tone;
}

export function ObjectDiff({ title, reason, diff, fields, source, tone }: ObjectDiffProps): ReactNode {
  return (
    <figure className="diff" data-tone={tone}>
      <figcaption>
        <b>{title}</b> <span className="diff-reason">{reason}</span>
        {source && <span className="diff-source muted">{source}</span>}
      </figcaption>
      {/* A notice in place of the diff, or above a part of it, does not say where the object differs. */}
      {!!fields?.length && (diff ?? '#').startsWith('#') && (
        <p className="diff-fields">Fields: {fields.join(', ')}</p>
      )}
      {diff && (
        <pre>
          {diff
            .trimEnd()
            .split('\n')
            .map((line, index) => (
              <span key={index} data-tone={toneOf(line)}>
                {line}
                {'\n'}
              </span>
            ))}
        </pre>
      )}
    </figure>
  );
}

function toneOf(line: string): Tone | undefined {
  if (/^(@@|--- |\+\+\+ )/.test(line)) return 'idle';
  if (line.startsWith('+')) return 'good';
  return line.startsWith('-') ? 'bad' : undefined;
}
