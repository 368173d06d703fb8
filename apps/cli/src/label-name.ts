import { CliError } from './errors.js';

/** For a name that is, or becomes, a namespace's. */
export function requireLabelName(what: string, name: string): void {
  if (/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name)) return;
  const rule = 'up to 63 lower-case letters, digits and dashes';
  throw new CliError(`${what} must be a valid namespace name (${rule}), not "${name}"`);
}
