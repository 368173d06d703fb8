/**
 * A replica's version is an API server's resourceVersion, or from this number up the position of a change in the
 * database. The two count different things, so only versions on the same side of it can be compared.
 */
export const FIRST_ROW_VERSION = 1e14;

export function isRowVersion(version: number): boolean {
  return version >= FIRST_ROW_VERSION;
}
