import './diff.css';
import type { ReactNode } from 'react';
import type { Tone } from './looks.js';

interface ObjectDiffProps {
  title: string;
  reason: string;
  diff?: string;
}

export function ObjectDiff({ title, reason, diff }: ObjectDiffProps): ReactNode {
  return (
    <figure className="diff">
      <figcaption>
        <b>{title}</b> <span className="muted">{reason}</span>
      </figcaption>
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
