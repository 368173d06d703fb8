import { readSaved, save } from './saved.js';
import { Store } from './store.js';

const KEY = 'tranche.token';

interface Credentials {
  /** Absent behind a proxy, which adds its own. */
  token?: string;
  /** The hub has answered 401. `reason` is absent if there was nothing to refuse. */
  refused?: { reason?: string };
}

/** The token lasts as long as the tab, and goes nowhere but into the Authorization header. */
export const credentials = new Store<Credentials>({ token: readSaved('sessionStorage', KEY) });

export function setCredentials(next: Credentials): void {
  save('sessionStorage', KEY, next.token);
  credentials.set(next);
}

/** A late answer to an earlier token must not sign its successor out. */
export function noteRefusal(token: string | undefined, reason: string): void {
  const current = credentials.get();
  if (current.token === token && !current.refused) setCredentials({ refused: { reason: token && reason } });
}
