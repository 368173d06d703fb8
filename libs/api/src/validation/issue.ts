import { nearMiss } from '../near-miss.js';

export type FieldPath = readonly (string | number)[];

export interface ValidationIssue {
  /** Leads to the offending value, or to where a missing one belongs. */
  path: FieldPath;
  /** The same path as people write it: `spec.predicates[0].requiredClusterSelector`. */
  field: string;
  /** What is wrong and how to mend it, with the suggestion if there is one. It does not repeat the field. */
  message: string;
  code: 'unknown-field' | 'required' | 'type' | 'value' | 'rule';
  suggestion?: string;
}

export function issue(code: ValidationIssue['code'], path: FieldPath, message: string): ValidationIssue {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
  return { path, field: steps.join('').replace(/^\./, ''), message, code };
}

/** Ends an issue's message with the near miss among the candidates, or else with all of them. */
export function suggesting(found: ValidationIssue, word: string, candidates: string[]): ValidationIssue {
  const suggestion = nearMiss(word, candidates);
  if (suggestion) return { ...found, suggestion, message: `${found.message}; did you mean "${suggestion}"?` };
  if (candidates.length === 0) return found;
  return { ...found, message: `${found.message}; use one of ${candidates.join(', ')}` };
}

/** A user's text, quoted and short enough for a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}
