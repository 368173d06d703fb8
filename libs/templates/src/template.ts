import { TemplateError } from './errors.js';
import { someString } from './json.js';
import type { Mode, Template, TextOptions, TextTemplate } from './types.js';

export function hasTemplate(value: unknown, mode: Mode): boolean {
  return someString(value, (text) => text.includes(mode === 'hub' ? '{{hub' : '{{'));
}

function unavailable(..._input: unknown[]): never {
  throw new TemplateError('syntax', 'templates are not supported yet');
}

export const compileText: (source: string, options?: TextOptions) => TextTemplate = unavailable;
export const compileObject: (value: unknown, mode: Mode) => Template = unavailable;
export const compileRaw: (source: string) => Template = unavailable;
export const checkTemplate: (value: unknown, mode: Mode) => TemplateError | undefined = unavailable;
