// A replica is an object on the API server or a row in the database, and while it moves it is both.
import { isDeepStrictEqual } from 'node:util';
import type { Complaint } from './complaint.js';
import { stampOf, type Replica } from './replica.js';

export type Home = 'object' | 'row';

/** The two places of one replica. The oracle judges the one that counts: the original, unless the other is later. */
export class Homes {
  counts: Home = 'object';
  readonly #held: Partial<Record<Home, object>> = {};

  get replica(): object | undefined {
    return this.#held[this.counts];
  }

  /** Says what this change of one place is to the replica. `object` is undefined for a deletion. */
  take(home: Home, object: object | undefined): 'write' | 'move' | 'nothing' {
    const other = home === 'row' ? 'object' : 'row';
    const rival = this.#held[other];
    this.#held[home] = object;
    if (home === this.counts) {
      if (object || !rival) return 'write';
      this.counts = other;
      return 'move';
    }
    if (!object || (rival && stampOf(object) <= stampOf(rival))) return 'nothing';
    this.counts = home;
    return 'write';
  }
}

export function judgeMove(original: Replica, copy): Complaint {
  const termsOf = ({ metadata, spec }) => [
    stampOf({ metadata }),
    metadata.annotations['tranche.dev/release'],
    spec,
  ];
  return !isDeepStrictEqual(termsOf(copy), termsOf(original.object)) && 'was changed by its move';
}
