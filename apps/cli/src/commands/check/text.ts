import type { Compliance } from '#api';
import { paint, toneOf, type Tone } from '../../colour.js';
import { indent } from '../../output.js';
import type { TemplateVerdict } from './verdicts.js';

const DIFF_TONES: Partial<Record<string, Tone>> = { '+': 'good', '-': 'bad', '@': 'active', '#': 'faint' };

export function describe(compliant: Compliance, templates: TemplateVerdict[]): string {
  const passed = templates.filter((template) => template.compliant === 'Compliant').length;
  const total = `${passed} of ${templates.length} ${templates.length === 1 ? 'template' : 'templates'} Compliant`;
  return [...templates.map(describeTemplate), `${paint(toneOf(compliant), compliant)}: ${total}`].join(
    '\n\n',
  );
}

function describeTemplate({ name, policy, compliant, message, diffs }: TemplateVerdict): string {
  const title = paint('strong', name) + (policy ? paint('faint', ` (Policy ${policy})`) : '');
  // Every redacted diff is the same notice, and names no object.
  const lines = [...new Set(diffs)].flatMap((diff) => diff.trimEnd().split('\n'));
  const body = [
    paint(toneOf(compliant), message),
    ...lines.map((line) => paint(DIFF_TONES[line.charAt(0)], line)),
  ];
  return `${title}\n${indent(body.join('\n'))}`;
}
