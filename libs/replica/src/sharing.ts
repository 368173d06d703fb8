import type { ManagedCluster } from '#api';
import { OWN_CLUSTER } from './pass.js';
import { answerTo } from './reads.js';
import type { Probe } from './reads.js';
import type { Rendering } from './rendering.js';

/** Each branch that templates take reads its own fields. Every look-up tries them all, so they are bounded. */
const MAX_BRANCHES = 32;
const MAX_RENDERINGS_PER_BRANCH = 1000;

/** Finds an earlier cluster's rendering that holds for this one: it read only fields on which the two agree. */
export class SharedRenderings {
  readonly #branches = new Map<string, { probes: readonly Probe[]; renderings: Map<string, Rendering> }>();

  find(cluster: ManagedCluster, variant: string): Rendering | undefined {
    const inputs = { [OWN_CLUSTER]: cluster };
    for (const { probes, renderings } of this.#branches.values()) {
      const found = renderings.get(JSON.stringify([variant, probes.map((probe) => answerTo(probe, inputs))]));
      if (found) return found;
    }
    return undefined;
  }

  /** Returns whether other clusters may find it. */
  add(rendering: Rendering, variant: string): boolean {
    const reads = rendering.clusterReads;
    if (rendering.volatileAtMs !== undefined || reads.some(isOfName)) return false;
    const questions = JSON.stringify(reads.map(({ path, asks }) => [path, asks]));
    if (!this.#branches.has(questions) && this.#branches.size < MAX_BRANCHES) {
      this.#branches.set(questions, { probes: reads, renderings: new Map() });
    }
    const renderings = this.#branches.get(questions)?.renderings;
    if (!renderings || renderings.size >= MAX_RENDERINGS_PER_BRANCH) return false;
    renderings.set(JSON.stringify([variant, reads.map(({ answer }) => answer)]), rendering);
    return true;
  }
}

function isOfName({ path }: Probe): boolean {
  return path[1] === 'metadata' && path[2] === 'name';
}
