import { expect, it } from 'vitest';
import { Catalog } from './catalog.js';
import { Cleanup } from './cleanup.js';
import { Memories } from './memory.js';

it('forgets at a sweep the rollouts whose last pass another hub ran', () => {
  const memories = new Memories();
  const catalog = new Catalog({}, {}, {});
  const cleanup = new Cleanup({}, {}, catalog, {}, {}, {}, {}, {}, memories);
  const kept = memories.of('team/policy-web');
  memories.of('team/policy-deleted');

  cleanup.forgetAllBut(new Set(['team/policy-web']));

  expect([...memories.all()]).toEqual([['team/policy-web', kept]]);
});
