import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stringifyJson } from '#api';
import { Releases } from '../../test/releases.js';
import { Scenario } from '../../test/scenario.js';
import {
  essenceOf,
  meddled,
  objectsOf,
  stories,
  SUBJECTS,
  templatesOf,
  WIDGET,
} from '../../test/undo-stories.js';

const RUNS = Number(process.env.UNDO_RUNS ?? 150);
const WRITES = ['create', 'update', 'delete', 'status', 'patch'];

/** Kills the agent at these moments. Moment 2n is just before its nth write from now on, and 2n + 1 just after. */
function crashAt(s: Scenario, moments: number[]) {
  const count = { moments: 0 };
  const crash = () => {
    s.agent.kill();
    s.clock.after(0, () => s.agent.start());
  };
  let isDoomed = false;
  s.cluster.intercept = ({ verb }) => {
    if (isDoomed) crash();
    isDoomed = false;
    if (!WRITES.includes(verb) || !s.agent.readings) return;
    if (moments.includes(count.moments)) crash();
    else isDoomed = moments.includes(count.moments + 1);
    count.moments += 2;
  };
  return count;
}

/** Resolves to the number of moments at which the agent could have been killed. */
async function play({ found, good, failed }, crashes: number[]): Promise<number> {
  const s = await Scenario.start();
  const web = new Releases(s);
  const read = () =>
    SUBJECTS.map(({ resource, name }) => s.cluster.get(resource, { namespace: 'apps', name }));
  for (const each of [WIDGET.definition, ...objectsOf(found, 'apps')]) s.cluster.put(each);
  if (good) await web.release('good', templatesOf(good, 'apps'));
  const before = read();

  const count = crashAt(s, crashes);
  const abandoned: string[] = [];
  const meddledKeys = SUBJECTS.map((): string[] => []);
  let lastMeddled;
  for (const [index, { revision, undoes, meddling }] of failed.entries()) {
    const undo = undoes ? { abandoned: [...abandoned] } : undefined;
    await web.release(`bad-${index}`, templatesOf(revision, 'apps'), { undo });
    await s.wait(10_000);
    abandoned.push(`bad-${index}`);
    const live = meddling && read()[meddling.subject];
    lastMeddled = live && meddling.subject;
    if (!live) continue;
    // The last edit is made while the agent is down, so that no repair takes it back.
    if (index === failed.length - 1) s.agent.kill();
    s.cluster.put(meddled(live, meddling.key));
    meddledKeys[meddling.subject].push(meddling.key);
  }
  const rollback = good
    ? web.rollBack('good', abandoned)
    : web.rollBack('bad-0', abandoned, { waiting: true });
  if (!s.agent.readings) s.agent.start();
  const { leftovers = [] } = await rollback;
  await s.wait(10_000);

  const after = read();
  const listed = leftovers.map(({ object }) => object.name);
  const shared = SUBJECTS.filter((_, index) => meddledKeys[index].length > 0).map(({ name }) => name);
  expect(shared).toEqual(expect.arrayContaining(listed));
  for (const [index, { name }] of SUBJECTS.entries()) {
    // One that an earlier undo listed is the other party's from then on.
    if (
      s.reports.some((report) => report.leftovers?.some(({ object }) => object.name === name)) &&
      shared.includes(name)
    )
      continue;
    expect(essenceOf(after[index], meddledKeys[index]), name).toEqual(
      essenceOf(before[index], meddledKeys[index]),
    );
  }
  if (typeof lastMeddled === 'number' && !good?.entries[lastMeddled])
    expect(stringifyJson(after[lastMeddled] ?? {})).toContain('theirs');
  return count.moments;
}

it('a rollback leaves every object as it was, but for its leftovers', { timeout: 600_000 }, async () => {
  const crashes = fc.array(fc.nat(80), { maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(stories, crashes, async (...story) => void (await play(...story))),
    { seed: 15, numRuns: RUNS },
  );
});

it('does so with the agent killed before and after each write in turn', { timeout: 600_000 }, async () => {
  for (const story of fc.sample(stories, { seed: 15, numRuns: Math.ceil(RUNS / 150) })) {
    const moments = await play(story, []);
    expect(moments).toBeGreaterThan(10);
    for (let moment = 0; moment < moments; moment++)
      await play(story, [moment]).catch((cause) => {
        throw new Error(`killed at moment ${moment} of ${stringifyJson(story)}`, { cause });
      });
  }
});
