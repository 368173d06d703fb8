/** Up to this many clusters, a wave lists its cells in a column, each with its name. */
const MOST_NAMED = 6;
const NAMED_PITCH = 24;

/** Cell pitches in pixels, by the most clusters that a rollout may have to get them. */
const PITCHES = [
  [150, NAMED_PITCH],
  [700, 20],
  [3000, 14],
  [Infinity, 11],
] as const;

export interface Layout {
  count: number;
  columns: number;
  /** From one cell to the next, in pixels. */
  pitch: number;
  named: boolean;
}

export function pitchFor(clustersInRollout: number): number {
  return PITCHES.find(([most]) => clustersInRollout <= most)?.[1] ?? NAMED_PITCH;
}

export function layOut(count: number, pitch: number, widthPx: number): Layout {
  if (count <= MOST_NAMED) return { count, columns: 1, pitch: NAMED_PITCH, named: true };
  return { count, columns: Math.max(1, Math.floor(widthPx / pitch)), pitch, named: false };
}

export function heightOf({ count, columns, pitch }: Layout): number {
  return Math.ceil(count / columns) * pitch;
}

export function cornerOf(index: number, { columns, pitch }: Layout): { x: number; y: number } {
  return { x: (index % columns) * pitch, y: Math.floor(index / columns) * pitch };
}

/** A cell's name counts as part of it. */
export function cellAt(x: number, y: number, { count, columns, pitch, named }: Layout): number | undefined {
  const column = named ? 0 : Math.floor(x / pitch);
  const index = Math.floor(y / pitch) * columns + column;
  return x >= 0 && y >= 0 && column < columns && index < count ? index : undefined;
}

/** Where a key leads from `index`, or undefined if it is not one that moves. */
export function cellAfterKey(key: string, index: number, { count, columns }: Layout): number | undefined {
  const steps: Record<string, number> = {
    ArrowLeft: -1,
    ArrowRight: 1,
    ArrowUp: index < columns ? 0 : -columns,
    ArrowDown: columns,
    PageUp: -10 * columns,
    PageDown: 10 * columns,
    Home: -count,
    End: count,
  };
  const step = steps[key];
  return step === undefined ? undefined : Math.min(Math.max(index + step, 0), count - 1);
}

/**
 * For each letter, an SVG path that covers its cells, with one rectangle for each run in a row. Filled
 * with a tile, that draws a wave of any size with seven elements at most.
 */
export function areasOf(states: string, layout: Layout): Map<string, string> {
  const { columns, pitch } = layout;
  const areas = new Map<string, string>();
  let start = 0;
  for (let end = 1; end <= states.length; end++) {
    const letter = states.charAt(start);
    if (states[end] === letter && end % columns !== 0) continue;
    const { x, y } = cornerOf(start, layout);
    areas.set(letter, `${areas.get(letter) ?? ''}M${x} ${y}h${(end - start) * pitch}v${pitch}H${x}z`);
    start = end;
  }
  return areas;
}
