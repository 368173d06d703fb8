import { KINDS } from '#api';
import { journalName } from '../src/undo/journal.js';
import type { Scenario, Terms } from './scenario.js';

/** Plays the hub for one policy's revisions, which it remembers by name. */
export class Releases {
  readonly #templates = new Map<string, object[]>();

  constructor(
    private readonly scenario: Scenario,
    private readonly policy = 'web',
  ) {}

  get journal() {
    return this.scenario.cluster.get(KINDS.Secret, {
      namespace: 'c1',
      name: journalName(`team.${this.policy}`),
    });
  }

  release(revision: string, templates: object[], terms: Terms = {}) {
    this.#templates.set(revision, templates);
    return this.scenario.evaluate(this.policy, templates, { revision, ...terms });
  }

  /** Releases a revision that follows failed ones. */
  fix(revision: string, templates: object[], abandoned: string[]) {
    return this.release(revision, templates, { undo: { abandoned } });
  }

  rollBack(revision: string, abandoned: string[] = [], terms: Terms = {}) {
    return this.release(revision, this.#templates.get(revision)!, {
      cause: 'Rollback',
      undo: { abandoned },
      ...terms,
    });
  }

  rollBackFirst(revision: string) {
    return this.rollBack(revision, [revision], { waiting: true });
  }
}

/** Each leftover as "name: reason". */
export function leftoversOf({ leftovers = [] }) {
  return leftovers.map(({ object, reason }) => `${object.name}: ${reason}`);
}
