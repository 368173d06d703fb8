// A journal as the bytes of one Secret, and what gives way when it would not fit.
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import { parseJson, stringifyJson } from '#api';
import type { Step } from '#compliance';
import type { Chapter, Contents, Intent } from './chapters.js';

/** A Secret holds 1 MiB. */
export const MAX_PACKED_BYTES = 900 * 1024;
/** It is held in memory unpacked. */
const MAX_TEXT_BYTES = 16 * 1024 * 1024;
const QUICKLY = { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } };

interface Stored extends Pick<Contents, 'undone'> {
  chapters: (Omit<Chapter, 'steps'> & { steps: [string, readonly Step[]][] })[];
  intents: [string, Intent][];
}

/** Undefined if it is too big. */
function packed({ chapters, intents, undone }: Contents): Buffer | undefined {
  const stored: Stored = {
    chapters: chapters.map((chapter) => ({ ...chapter, steps: [...chapter.steps] })),
    intents: [...intents],
    undone,
  };
  const text = Buffer.from(stringifyJson(stored));
  const bytes = text.length <= MAX_TEXT_BYTES ? brotliCompressSync(text, QUICKLY) : undefined;
  return bytes && bytes.length <= MAX_PACKED_BYTES ? bytes : undefined;
}

/** Undefined for one that someone has garbled. */
export function unpack(bytes: Buffer): Contents | undefined {
  try {
    const text = brotliDecompressSync(bytes, { maxOutputLength: MAX_TEXT_BYTES }).toString();
    const { chapters, intents, undone } = parseJson(text) as Stored;
    return {
      chapters: chapters.map((chapter) => ({ ...chapter, steps: new Map(chapter.steps) })),
      intents: new Map(intents),
      undone,
    };
  } catch {
    return undefined;
  }
}

/**
 * The contents as they can be stored. The newest chapter matters most: it loses its biggest objects only if it is
 * too big by itself, and then the oldest chapters are emptied. Each loss leaves a mark, for an undo to tell of.
 */
export function pack(whole: Contents): { contents: Contents; bytes: Buffer } {
  const bytes = packed(whole);
  if (bytes) return { contents: whole, bytes };

  let newest: Contents = { ...whole, chapters: whole.chapters.slice(-1) };
  const heaviest = stepsOf(newest)
    .map((step) => ({ step, size: stringifyJson(step).length }))
    .sort((a, b) => b.size - a.size)
    .map(({ step }) => step);
  for (let count = 1; count < heaviest.length * 2 && !packed(newest); count *= 2)
    newest = withoutSteps(newest, new Set(heaviest.slice(0, count)));

  const all = [...whole.chapters.slice(0, -1), ...newest.chapters];
  for (let count = 0; count <= all.length; count++) {
    const contents = {
      ...newest,
      chapters: all.map((each, index) => (index < count ? emptied(each) : each)),
    };
    const fitting = packed(contents);
    if (fitting) return { contents, bytes: fitting };
  }
  return pack({ chapters: all.map(emptied), intents: new Map() });
}

function stepsOf({ chapters, intents }: Contents): Step[] {
  const steps = chapters.flatMap((chapter) => [...chapter.steps.values()].flat());
  return [...steps, ...[...intents.values()].map(({ step }) => step)];
}

function withoutSteps(contents: Contents, dropped: Set<Step>): Contents {
  const kept = (step: Step): Step => (dropped.has(step) ? { verb: 'unrecorded', object: step.object } : step);
  return {
    ...contents,
    chapters: contents.chapters.map((chapter) => ({
      ...chapter,
      steps: new Map([...chapter.steps].map(([key, steps]) => [key, steps.map(kept)])),
    })),
    intents: new Map(
      [...contents.intents].map(([id, intent]) => [id, { ...intent, step: kept(intent.step) }]),
    ),
  };
}

function emptied({ revision, undoing, partial, steps }: Chapter): Chapter {
  return { revision, undoing, steps: new Map(), partial: partial || steps.size > 0 };
}
