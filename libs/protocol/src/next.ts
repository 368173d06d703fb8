import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { digest, LIMITS, parseJson, stringifyJson } from '#api';
import type { Next } from './assignment.js';

/** Holds the next revision, deflated. The seal covers it through the receipt's digest. */
export const NEXT_ANNOTATION = 'tranche.dev/next';

/** Half of what an API server allows all of an object's annotations. */
const PACKED_BYTES = 128 * 1024;
const UNPACKED_BYTES = 2 * LIMITS.policyBytes;

/** What a receipt says of the revision that waits beside the one in force. */
export interface NextReceipt {
  revision: string;
  /** These two are as the receipt's own. */
  round: number;
  shape: string;
  /** Of the annotation. Absent if the content is too large to be sent, so that there is no preview. */
  digest?: string;
}

export interface PackedNext {
  text: string;
  digest: string;
}

/** Undefined if it is too large. */
export function packNext({ content, reserved, undo }: Omit<Next, 'revision'>): PackedNext | undefined {
  const json = Buffer.from(stringifyJson({ content, reserved, undo }));
  if (json.length > UNPACKED_BYTES) return undefined;
  const text = deflateRawSync(json).toString('base64');
  return text.length > PACKED_BYTES ? undefined : { text, digest: digest(text).slice(0, 12) };
}

/** Undefined unless the text is the one that the receipt vouches for. */
export function unpackNext(
  receipt: Pick<NextReceipt, 'revision' | 'digest'> | undefined,
  text: string | undefined,
): Next | undefined {
  if (!receipt || text === undefined || digest(text).slice(0, 12) !== receipt.digest) return undefined;
  try {
    const json = inflateRawSync(Buffer.from(text, 'base64'), { maxOutputLength: UNPACKED_BYTES });
    const next = parseJson(json.toString(), { modelled: true }) as Omit<Next, 'revision'>;
    return { ...next, revision: receipt.revision };
  } catch {
    return undefined;
  }
}
