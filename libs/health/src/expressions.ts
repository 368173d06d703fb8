import { Dialect } from '#cel';

/** In the order in which they are tried. */
export const EXPRESSIONS = ['inProgress', 'failed', 'current'] as const;

export const dialect = new Dialect('self');
