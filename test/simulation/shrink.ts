import type { History } from './history.js';
import { play } from './play.js';
import type { Setup } from './setup.js';
import { kindOf } from './tally.js';

const PLAIN: Partial<Setup> = {
  soakMs: 0,
  budget: 0,
  mandatory: undefined,
  approval: undefined,
  carefulProd: false,
  keepPrevious: false,
  previews: false,
  rollsBack: false,
  calendar: undefined,
  check: false,
  maxRemovals: undefined,
  stagedRemoval: false,
  ignored: undefined,
  movesOn: false,
  tolerates: false,
  depends: false,
  templated: false,
  probed: false,
  workloads: false,
  renames: false,
  fromScratch: false,
};

/** Leaves out steps, clusters and settings for as long as the same kind of breach remains. */
export async function shrink(history: History): Promise<History> {
  const kind = kindOf((await play(history)).breach);
  for (let smaller = kind ? history : undefined; smaller;) {
    [history, smaller] = [smaller, undefined];
    for (const candidate of simplifications(history)) {
      if (kindOf((await play(candidate)).breach) !== kind) continue;
      smaller = candidate;
      break;
    }
  }
  return history;
}

function* simplifications(history: History): Generator<History> {
  const { setup, steps } = history;
  for (let size = steps.length; size > 0; size >>= 1)
    for (let at = 0; at < steps.length; at += size) yield { ...history, steps: steps.toSpliced(at, size) };
  for (const [key, value] of Object.entries(PLAIN))
    if (setup[key] !== value) yield { ...history, setup: { ...setup, [key]: value } };
  if (setup.policies !== 'one' && setup.content !== 'secret' && !setup.depends)
    yield { ...history, setup: { ...setup, policies: 'one' } };
  for (const index of setup.clusters.length > 1 ? setup.clusters.keys() : [])
    yield { ...history, setup: { ...setup, clusters: setup.clusters.toSpliced(index, 1) } };
}

/** A history for a person to read, in its shortest form if it breaks a rule. */
export async function explain(history: History): Promise<string> {
  const shortest = await shrink(history);
  const { clusters, ...settings } = shortest.setup;
  const played = await play(shortest, { tells: true });
  const story = played.story.slice(
    0,
    played.story.findIndex((line) => line.includes('BREACH')) + 1 || undefined,
  );
  const stated = Object.entries(settings).filter(([, value]) => value && value !== Infinity);
  return [
    `History ${history.seed}, cut down from ${history.steps.length} steps to ${shortest.steps.length}:`,
    stated.map(([key, value]) => (value === true ? key : `${key}=${value}`)).join(' '),
    clusters
      .map(({ name, agent, usesGateway }) => `${name} (${agent} agent${usesGateway ? ', gateway' : ''})`)
      .join(', '),
    ...(story.length > 120 ? [...story.slice(0, 60), '...', ...story.slice(-40)] : story),
  ].join('\n');
}
