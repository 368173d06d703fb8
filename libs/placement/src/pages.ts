import { chunks, type DecisionGroup } from './groups.js';

const CLUSTERS_PER_DECISION = 100;

/** What one PlacementDecision holds. */
export interface Page {
  /** The number at the end of its name. */
  serial: number;
  /** The index of its group. */
  group: number;
  clusters: string[];
}

/**
 * Each group's pages. A cluster stays on its page for as long as it stays in its group. Cutting the groups anew
 * would rewrite every page after a cluster that came or went: up to 1,000 objects for 100,000 clusters.
 */
export function paginate(groups: readonly DecisionGroup[], held: readonly Page[]): Page[][] {
  const inOrder = held.toSorted((a, b) => a.serial - b.serial);
  const kept = groups.map((group) => refill(group, inOrder));
  const taken = new Set(kept.flatMap(({ pages }) => pages.map(({ serial }) => serial)));
  let serial = 0;
  const add = (group: number, clusters: string[]): Page => {
    while (taken.has(++serial));
    return { serial, group, clusters };
  };
  return kept.map(({ group, pages, left }) => {
    const added = pages.length + left.length === 0 ? [[]] : chunks(left, CLUSTERS_PER_DECISION);
    return [...pages, ...added.map((clusters) => add(group, clusters))].sort((a, b) => a.serial - b.serial);
  });
}

/** The pages that a group goes on using, and its clusters that they have no room for. */
function refill(
  { index, clusters }: DecisionGroup,
  held: readonly Page[],
): { group: number; pages: Page[]; left: string[] } {
  const unplaced = new Set(clusters);
  const own = held.filter(({ group }) => group === index);
  const staying = own.map((page) =>
    page.clusters.slice(0, CLUSTERS_PER_DECISION).filter((cluster) => unplaced.delete(cluster)),
  );
  const left = [...unplaced];
  const pages = own.map((page, at) => {
    const stay = staying[at] ?? [];
    return { ...page, clusters: [...stay, ...left.splice(0, CLUSTERS_PER_DECISION - stay.length)].sort() };
  });
  return { group: index, pages: pages.filter((page) => page.clusters.length > 0), left };
}
