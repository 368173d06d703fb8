import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Store } from './store.js';

const item = (name, version, uid = name, more = {}) => ({
  apiVersion: 'v1',
  kind: 'Thing',
  metadata: { name, uid, resourceVersion: String(version), ...more },
});

/** A store that a test feeds as an informer would. */
class Fed extends Store {
  changes = [];

  constructor(options = {}) {
    super(options);
    this.onChange((next, previous) =>
      this.changes.push([previous, next].map((side) => side?.metadata?.resourceVersion ?? 'none').join('>')),
    );
  }

  event(type, object) {
    this.applyEvent({ type, object });
  }

  listing() {
    const listing = this.beginList();
    return (version, ...items) => (listing.add(items), listing.commit(String(version)), this);
  }
}

describe('a store', () => {
  it('reports our own write once, and ignores what the watch says of before it', () => {
    const store = new Fed().listing()(8, item('a', 8));
    store.absorb(item('a', 10));
    for (const version of [9, 10, 11]) store.event('MODIFIED', item('a', version));
    expect(store.changes).toEqual(['none>8', '8>10', '10>11']);
  });

  it('does not bring back an object from a reply that the watch has overtaken', () => {
    const store = new Fed().listing()(1);
    store.event('ADDED', item('a', 2));
    store.event('DELETED', item('a', 3));
    store.absorb(item('a', 2));
    expect(store.size).toBe(0);
  });

  it('keeps a forgotten object away, unless a finalizer holds it', () => {
    const store = new Fed().listing()(1, item('a', 1));
    store.forget({ name: 'a', uid: 'a' });
    store.event('MODIFIED', item('a', 2));
    expect(store.size).toBe(0);
    store.event('MODIFIED', item('a', 3, 'a', { deletionTimestamp: '2026-01-01T00:00:00Z' }));
    expect(store.size).toBe(1);
  });

  it('believes a list from a server that was restored to an older version', () => {
    const store = new Fed().listing()(100);
    store.absorb(item('a', 101));
    store.listing()(50, item('a', 40));
    store.event('MODIFIED', item('a', 51));
    expect(store.changes).toEqual(['none>101', '101>40', '40>51']);
  });

  it('believes a restored server that has given the same version to another write', () => {
    const written = (time) => item('a', 7, 'a', { labels: { time }, managedFields: [{ time }] });
    const store = new Fed().listing()(7, written('2026-01-01T00:00:00Z'));
    store.listing()(8, written('2026-01-01T00:00:00Z'));
    store.listing()(9, written('2026-01-01T00:05:00Z'));
    expect(store.changes).toEqual(['none>7', '7>7', 'none>7']);
    expect(store.get('a').metadata.labels.time).toBe('2026-01-01T00:05:00Z');
  });

  it.each([
    ['another edit under the same generation as an addition too', 2, undefined, ['7>9', 'none>9']],
    ['a new generation as a change', 3, undefined, ['7>9']],
    ['a new status as a change', 2, 'status', ['7>9']],
  ])('tells a list that shows %s', (_, generation, subresource, changes) => {
    const first = { time: '2026-01-01T00:00:00Z' };
    const later = { time: '2026-01-01T00:05:00Z', subresource };
    const store = new Fed().listing()(7, item('a', 7, 'a', { generation: 2, managedFields: [first] }));
    store.listing()(9, item('a', 9, 'a', { generation, managedFields: [first, later] }));
    expect(store.changes.slice(1)).toEqual(changes);
  });

  it('gives a transform the previous form of the same object only', () => {
    const transform = (_, previous = '', { listed }) => previous + (listed ? 'L' : 'W');
    const store = new Fed({ transform }).listing()(1, item('a', 1));
    store.event('MODIFIED', item('a', 2));
    expect(store.get('a')).toBe('LW');
    expect(
      store
        .listing()(4, item('a', 4, 'remade'))
        .get('a'),
    ).toBe('L');
  });

  it('carries on past an object that breaks a transform, and a listener that throws', () => {
    const errors = [];
    const transform = (raw) => (raw.metadata.name === 'bad' ? raw.spec.absent : raw);
    const store = new Fed({ transform, onError: (error) => errors.push(error.message) });
    store.onChange(() => expect.fail('listener'));
    store.listing()(2, item('bad', 1), item('good', 2));
    expect([...store.keys()]).toEqual(['good']);
    expect(errors).toEqual([expect.stringContaining('cannot cache Thing bad'), 'listener']);
  });

  it('never goes back in time and ends as the server is, however writes, events and lists interleave', () => {
    const actions = fc.constantFrom('put', 'ownPut', 'delete', 'ownDelete', 'event', 'reply', 'list');
    const steps = fc.array(fc.tuple(actions, fc.constantFrom('a', 'b')), { maxLength: 60, size: 'max' });
    const property = fc.property(steps, (script) => {
      const parity = (object) => String(object.metadata.resourceVersion % 2);
      const store = new Fed({ indexes: { parity } }).listing()(0);
      const [server, log, replies, newest] = [new Map(), [], [], new Map()];
      let finishList;
      const deliver = () => store.event(...log[Number(store.resourceVersion)]);
      for (const [action, name] of script) {
        const current = server.get(name);
        const next = item(name, log.length + 1, current?.metadata.uid ?? `uid-${log.length}`);
        if (action === 'put' || action === 'ownPut') {
          log.push(['MODIFIED', next]);
          server.set(name, next);
          if (action === 'ownPut') replies.push(() => store.absorb(next));
        } else if (current && (action === 'delete' || action === 'ownDelete')) {
          log.push(['DELETED', next]);
          server.delete(name);
          if (action === 'ownDelete') replies.push(() => store.forget(current.metadata));
        } else if (action === 'reply') {
          replies.splice(name === 'a' ? 0 : -1, 1)[0]?.();
        } else if (action === 'list') {
          finishList = finishList
            ? void finishList()
            : store.listing().bind(null, log.length, ...server.values());
        } else if (action === 'event' && !finishList && log[Number(store.resourceVersion)]) {
          deliver();
        }
        for (const { metadata } of store.list()) {
          expect(Number(metadata.resourceVersion)).toBeGreaterThanOrEqual(newest.get(metadata.name) ?? 0);
          newest.set(metadata.name, Number(metadata.resourceVersion));
        }
      }
      finishList?.();
      while (log[Number(store.resourceVersion)]) deliver();
      for (const reply of replies) reply();
      expect(new Set(store.list())).toEqual(new Set(server.values()));
      expect(new Set(store.byIndex('parity', '1'))).toEqual(
        new Set(store.list().filter((o) => parity(o) === '1')),
      );
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
  });
});
