import { beforeEach, describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { leftoversOf, Releases } from '../../test/releases.js';
import { configMap, mustHave, Scenario } from '../../test/scenario.js';

let s: Scenario;
let web: Releases;
const making = (...objects) => [mustHave('web', [configMap('web'), ...objects])];

beforeEach(async () => {
  s = await Scenario.start();
  web = new Releases(s);
  await web.release('v1', making());
  await web.release('v2', making(configMap('new')));
});

describe('another rollback to the same revision', () => {
  it('still says that the first could not undo everything', async () => {
    s.cluster.delete(KINDS.Secret, web.journal.metadata);
    await (await s.restart()).wait();
    await web.rollBack('v1', ['v2']);
    await web.release('v3', making(configMap('newer')));
    expect(leftoversOf(await web.rollBack('v1', ['v3']))).toContainEqual(
      expect.stringMatching(/From an earlier undo.*journal was lost/),
    );
    expect(['new', 'newer'].map((name) => Boolean(s.live(name)))).toEqual([true, false]);
  });

  it('lists an object that the first left once, with or without a release in between', async () => {
    s.cluster.mergePatch(KINDS.ConfigMap, { namespace: 'apps', name: 'new' }, { data: { mine: 'x' } });
    await web.rollBack('v1', ['v2']);
    const listed = [expect.stringMatching(/^new: From an earlier undo[^:]*: Not deleted/)];
    expect(leftoversOf(await web.rollBack('v1'))).toEqual(listed);
    expect(leftoversOf(await web.release('v3', making()))).toEqual([]);
    await (await s.restart()).wait();
    expect(leftoversOf(await web.rollBack('v1', ['v3']))).toEqual(listed);
  });
});
