import type { Fields } from './comparison/fields.js';

/** One item of `object-templates`. */
export interface Entry {
  index: number;
  type: 'musthave' | 'mustonlyhave' | 'mustnothave';
  exactMetadata: boolean;
  definition: Fields;
  name: Identifier;
  namespace: Identifier;
  objectSelector?: unknown;
  serviceAccountSelector?: unknown;
  recreateOption?: string;
  recordDiff?: string;
  /** It came out of `object-templates-raw`, and is not rendered again. */
  rendered: boolean;
  /** The template that it came out of handled a secret. */
  sensitive: boolean;
}

/** A name or namespace as the definition has it, before rendering. */
export interface Identifier {
  literal?: string;
  templated: boolean;
}
