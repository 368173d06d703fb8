import type { KubeObject } from '#api';
import { KubeError, type Status } from './errors.js';
import type { WatchEvent } from './requests.js';

const NEWLINE = 0x0a;

/** Cuts a watch's bytes into events, one a line. Throws the error with which the server ends a watch. */
export function watchDecoder<T extends KubeObject>(
  onEvent: (event: WatchEvent<T>) => void,
): (chunk: Buffer) => void {
  let unfinished: Buffer[] = [];
  return (chunk) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const line =
        unfinished.length === 0
          ? chunk.toString('utf8', start, end)
          : Buffer.concat([...unfinished, chunk.subarray(start, end)]).toString();
      unfinished = [];
      start = end + 1;
      if (line) onEvent(parseEvent(line));
    }
    if (start < chunk.length) unfinished.push(chunk.subarray(start));
  };
}

function parseEvent<T extends KubeObject>(line: string): WatchEvent<T> {
  const event = parseReply<WatchEvent<T> | { type: 'ERROR'; object: Status }>(line);
  if (event.type !== 'ERROR') return event;
  const { message = 'the watch failed', code = 500, reason = 'Unknown', details } = event.object;
  throw new KubeError(message, code, reason, details);
}

export function parseReply<T>(text: string): T {
  try {
    return JSON.parse(text) as T;
  } catch {
    throw new KubeError('the reply is not JSON: check that the server is a Kubernetes API', 0, 'BadReply');
  }
}
