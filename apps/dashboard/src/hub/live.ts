import { useEffect, useState, useSyncExternalStore } from 'react';
import type { EventOf } from '#steering/rest';
import { hubNowMs } from './clock.js';
import { isRefusal } from './errors.js';
import { useStaleReport } from './staleness.js';
import { follow } from './stream.js';

export interface Live<Data> {
  data?: Data;
  /** The stream has spoken since it last broke or was let go. */
  isCurrent?: boolean;
  /** Why the stream is down. `data` is then stale. */
  error?: Error;
  /** Unless it is current: when `data` was last known to be true. */
  heardAtMs?: number;
}

/** Gives `data` back unchanged for an event that it does not know. */
export type Reducer<Data, Events> = (data: Data | undefined, event: EventOf<Events>) => Data | undefined;

/** A hidden tab lets go of its stream, since a browser opens only six connections to a host. */
export function useLive<Data, Events>(path: string, reduce: Reducer<Data, Events>): Live<Data> {
  const [live, setLive] = useState<Live<Data>>({});
  const hidden = useSyncExternalStore(onVisibilityChange, () => document.hidden);
  useEffect(() => {
    if (hidden) return;
    const leaving = new AbortController();
    let heardAtMs: number | undefined;
    void follow(path, leaving.signal, {
      onEvent(event) {
        heardAtMs = hubNowMs();
        setLive((before) => {
          const data = reduce(before.data, event as EventOf<Events>);
          return data === before.data && before.isCurrent ? before : { data, isCurrent: true };
        });
      },
      onBreak(error) {
        setLive((before) =>
          isRefusal(error)
            ? { error }
            : { data: before.data, error, heardAtMs: heardAtMs ?? before.heardAtMs },
        );
      },
    });
    return () => {
      leaving.abort();
      setLive((before) => ({ ...before, isCurrent: false, heardAtMs: heardAtMs ?? before.heardAtMs }));
    };
  }, [path, reduce, hidden]);
  useStaleReport(live.data ? live.error?.message : undefined, live.heardAtMs);
  return live;
}

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}
