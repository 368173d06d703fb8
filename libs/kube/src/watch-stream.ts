import { KINDS, parseJson, type KubeObject, type Resource } from '#api';
import { KubeError, type Status } from './errors.js';
import type { WatchEvent } from './requests.js';

const NEWLINE = 0x0a;
/** Whoever asks by one of these computes with the reply. Whoever found a kind by discovery may write it back. */
const MODELLED = new Set<Resource | undefined>(Object.values(KINDS));

/** Cuts a watch's bytes into events, one a line. Throws the error with which the server ends a watch. */
export function watchDecoder<T extends KubeObject>(
  onEvent: (event: WatchEvent<T>) => void,
  resource?: Resource,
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
      if (line) onEvent(parseEvent(line, resource));
    }
    if (start < chunk.length) unfinished.push(chunk.subarray(start));
  };
}

function parseEvent<T extends KubeObject>(line: string, resource?: Resource): WatchEvent<T> {
  const event = parseReply<WatchEvent<T> | { type: 'ERROR'; object: Status }>(line, resource);
  if (event.type !== 'ERROR') return event;
  const { message = 'the watch failed', code = 500, reason = 'Unknown', details } = event.object;
  throw new KubeError(message, code, reason, details);
}

export function parseReply<T>(text: string, resource?: Resource): T {
  try {
    return parseJson(text, { modelled: MODELLED.has(resource) }) as T;
  } catch {
    throw new KubeError('the reply is not JSON: check that the server is a Kubernetes API', 0, 'BadReply');
  }
}
