import { describe, expect, it } from 'vitest';
import { KINDS } from '#api';
import { validate } from '#api/schemas';
import { readAssignment } from '#protocol';
import { stepsIn } from '../../apps/agent/src/undo/chapters.js';
import { unpack } from '../../apps/agent/src/undo/packing.js';
import { Scenario } from '../../apps/agent/test/scenario.js';
import { released } from './fixtures.js';

describe.each(released('agent-objects.json'))("the objects that %s's agent stored", (_, { objects }) => {
  const [copy, template, ...journals] = objects;
  const clusterName = copy.metadata.namespace;
  const { assignment } = readAssignment(copy);
  const [{ object: created, properties }] = template.status.inventory.objects;

  /** The agent starts on them while it is cut off, so they are all that it has. */
  async function upgraded() {
    const s = new Scenario({ clusterName });
    for (const object of objects) s.cluster.put(object, object.metadata.uid);
    s.cluster.put(created, properties.uid);
    s.agent.cut = true;
    await s.restart();
    await s.wait();
    return { s, names: () => s.cluster.list(KINDS.ConfigMap).map(({ metadata }) => metadata.name) };
  }

  it('are all still valid', () => {
    expect(objects.flatMap((object) => validate(object))).toEqual([]);
  });

  it('are known for its own, still waiting, and need no new spec', async () => {
    const { s, names } = await upgraded();
    const [storedCopy, storedTemplate] = objects.map((object) => s.cluster.get(object, object.metadata));
    expect(storedCopy.spec).toEqual(copy.spec);
    // The fixture also holds the defaults that a real server filled in.
    expect(template.spec).toMatchObject(storedTemplate.spec);
    expect(storedTemplate.status.inventory).toMatchObject(template.status.inventory);
    expect(s.agent.readings.reports).toMatchObject([
      { stamp: assignment.stamp, rolloutStatus: 'ToApply', lastReleased: copy.status.lastReleased },
    ]);
    expect(names()).toEqual(['old']);
  });

  it.each(journals.map(({ metadata, data }) => [metadata.name, data]))('open %s whole', (_, data) => {
    const { chapters } = unpack(Buffer.from(Object.values(data)[0], 'base64'));
    const steps = [...stepsIn(chapters).values()].flat();
    expect(steps).toMatchObject([{ verb: 'create', uid: properties.uid }]);
  });

  it('still tell what the released revision created, which a release prunes', async () => {
    const { s, names } = await upgraded();
    const content = {
      ...assignment.content,
      spec: { ...copy.spec, remediationAction: 'enforce', 'policy-templates': [] },
    };
    s.hub.assign({ ...assignment, stamp: 'next', order: { to: 'Release' }, content });
    s.agent.cut = false;
    await s.wait();
    expect(names()).toEqual([]);
  });
});
