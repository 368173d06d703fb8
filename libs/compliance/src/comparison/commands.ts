import { isRecord } from '#api';
import { field, type FieldPath } from './fields.js';

/** A container's `command` or `args`. */
export interface Command {
  /** Says whose it is, and is the same in a definition as in the live object. */
  slot: string;
  path: FieldPath;
  words: string[];
}

const CONTAINER_LIST = /^(c|.*C)ontainers$/;

/** Those of every container, in any kind. */
export function commandsIn(value: unknown, path: FieldPath = [], slot = ''): Command[] {
  if (Array.isArray(value)) {
    return value.flatMap((item: unknown, index) => {
      const name = field(item, 'name');
      return commandsIn(item, [...path, `${index}`], `${slot}[${typeof name === 'string' ? name : ''}]`);
    });
  }
  if (!isRecord(value)) return [];
  const isContainer = CONTAINER_LIST.test(path.at(-2) ?? '');
  return Object.entries(value).flatMap(([key, item]) => {
    if (typeof item !== 'object') return [];
    const at = { path: [...path, key], slot: `${slot}.${key}` };
    const isCommand = isContainer && (key === 'command' || key === 'args') && Array.isArray(item);
    return isCommand ? { ...at, words: item.map(String) } : commandsIn(item, at.path, at.slot);
  });
}
