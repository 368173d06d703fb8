import type { KubeObject } from '#api';
import type { Rewound } from './rewind.js';

/** Why an undo leaves something as it is. `paths` are keys, never values. */
export type Remnant =
  | { cause: 'Edited' | 'SpecKept'; paths: string[] }
  | { cause: 'Adopted' | 'Replaced' | 'Kept' | 'Emptied' | 'Controlled' | 'Unrecorded' }
  | { cause: 'Installed' | 'Uninstalled' }
  | { cause: 'Approved'; versions: string[] }
  | { cause: 'Upgraded'; from: string; to: string };

export interface UndoOutcome {
  /** The object without the steps, and before the demands. */
  base: Rewound;
  /** Undefined if it should not exist. */
  wanted: KubeObject | undefined;
  remnant?: Remnant;
}
