import { compileText, TemplateError } from '../src/index.js';
import { data } from './oracle/oracles.js';

/** What the engine gives for a recorded case, in the form that the oracles use. */
export function outcomeOf(template: string) {
  const delimiters = template.includes('{{hub') ? (['{{hub', 'hub}}'] as const) : undefined;
  try {
    return { output: compileText(template, { delimiters }).render(data) };
  } catch (error) {
    if (error instanceof TemplateError) return { error: error.kind };
    throw error;
  }
}
