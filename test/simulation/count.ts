import { InvalidArgumentError } from 'commander';

/** Reads a command's argument. */
export function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}
