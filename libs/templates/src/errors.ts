/** The template's fault: rendering it again with the same inputs fails again. The text never holds a secret. */
export class TemplateError extends Error {
  override readonly name = 'TemplateError';

  constructor(
    /** `output`: it rendered, but not to valid YAML. `decryption`: no key fits. */
    readonly kind: 'syntax' | 'execution' | 'limit' | 'output' | 'decryption',
    readonly reason: string,
    /** Where: the line from 1, within `field` if the template is an object. */
    readonly place: { line?: number; field?: string } = {},
    options?: ErrorOptions,
  ) {
    const where = [place.field, place.line && `line ${place.line}`].filter(Boolean).join(', ');
    super(where ? `${where}: ${reason}` : reason, options);
  }
}

/**
 * What a `Lookup` throws for a read that the template may not or cannot make. It becomes the `cause` of a
 * `TemplateError`. Anything else that a port throws is taken as transient and reaches the caller untouched.
 */
export class LookupRefusedError extends Error {
  override readonly name = 'LookupRefusedError';
}

/** A `TemplateError` that does not know its line yet. */
export class Fault extends Error {
  constructor(
    reason: string,
    readonly kind: TemplateError['kind'] = 'execution',
    options?: ErrorOptions,
  ) {
    super(reason, options);
  }
}
