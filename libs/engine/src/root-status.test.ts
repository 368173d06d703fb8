import { expect, it, onTestFinished, vi } from 'vitest';
import { binding } from '../../../test/support/builders.js';
import { Stage, web } from '../test/stage.js';
import { MemoryRendering } from './in-memory/rendering.js';

/** Makes each rendering for some cluster take that long. */
function slowStage(seconds) {
  const stage = new Stage();
  const { render } = MemoryRendering.prototype;
  const spy = vi
    .spyOn(MemoryRendering.prototype, 'render')
    .mockImplementation(async function (source, requests) {
      if (requests.length > 0) await new Promise((resolve) => stage.clock.after(seconds * 1000, resolve));
      return render.call(this, source, requests);
    });
  onTestFinished(() => spy.mockRestore());
  return stage;
}

const reasons = (stage, name) => [stage.record(name)?.reason, stage.root(name).status?.conditions[0].reason];

it('stops saying that no cluster is placed while the first copies are rendered', async () => {
  const stage = slowStage(60);
  const root = web('v1', undefined, 'late');
  await stage.apply(root);
  expect(reasons(stage, 'late')).toEqual(['NoClusters', 'NoClusters']);

  await stage.apply(binding(root, 'fleet'));
  await stage.wait(3);
  expect(reasons(stage, 'late')).toEqual(['Rendering', 'Rendering']);
  await stage.wait(60);
  expect(reasons(stage, 'late')).toEqual(['WaitingForClusters', 'WaitingForClusters']);
});

it('says so on a root that has no record yet', async () => {
  const stage = slowStage(60);
  await stage.apply(web('v1'));
  await stage.wait(3);
  expect(reasons(stage, 'web')).toEqual([undefined, 'Rendering']);
});

it('writes nothing about a quick rendering', async () => {
  const stage = slowStage(1.5);
  stage.put(web('v1'));
  for (let step = 0; step < 50; step++) {
    await stage.wait(0.1);
    expect(reasons(stage, 'web')).not.toContain('Rendering');
  }
  expect(reasons(stage, 'web')).toEqual(['WaitingForClusters', 'WaitingForClusters']);
});
