import type { ReactNode } from 'react';
import { Icon } from './icon.js';
import type { Look } from './looks.js';

/** `quiet` drops the background, for tables and lists. */
export function Badge({ look, quiet }: { look: Look; quiet?: boolean }): ReactNode {
  return (
    <span className={quiet ? 'status' : 'status badge'} data-tone={look.tone}>
      <Icon name={look.icon} />
      {look.label}
    </span>
  );
}

/** A state's icon on a disc. The caller says the state in words. */
export function Emblem({ look }: { look: Omit<Look, 'label'> }): ReactNode {
  return (
    <span className="emblem" data-tone={look.tone}>
      <Icon name={look.icon} />
    </span>
  );
}
