import { extended } from '#api';
import type { ReplicaState } from '#targeting';

const PAGE_ROWS = 32;
/** Where each field is in a row. The numbers take 8 bytes, and NaN stands for none. */
const AT = {
  version: 0,
  stampMs: 8,
  outcomeAtMs: 16,
  outcomeVersion: 24,
  recordedAtMs: 32,
  over: 40,
  metadata: 48,
  seal: 52,
  uid: 58,
} as const;
const ROW_BYTES = 74;
const SEAL = /^[0-9a-f]{12}$/;
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
/** In a shape, it stands for the text that the row has. No seal or UID is like it. */
const IN_ROW = '\0';
const SHAPES_KEPT = 10_000;

/** A replica's state less what is its own. Most of a fleet has one of a few. */
type Shape = ReplicaState;

interface Page {
  bytes: Buffer;
  shapes: (Shape | undefined)[];
  /** Each receipt's `cluster`. */
  clusterUIDs: (string | undefined)[];
}

/** What all policies' packed replicas have in common. */
export class Packing {
  readonly names: string[] = [];
  readonly #numbers = new Map<string, number>();
  readonly #uids: (string | undefined)[] = [];
  readonly #shapes = new Map<string, Shape>();

  numberOf(cluster: string): number | undefined {
    return this.#numbers.get(cluster);
  }

  /** A cluster keeps its number for as long as the hub runs. */
  enrol(cluster: string): number {
    let number = this.#numbers.get(cluster);
    if (number === undefined) this.#numbers.set(cluster, (number = this.names.push(cluster) - 1));
    return number;
  }

  /** The same text, as the one string that all of the cluster's replicas share. */
  sharedUID(number: number, uid: string | undefined): string | undefined {
    if (uid === undefined) return uid;
    return this.#uids[number] === uid ? this.#uids[number] : (this.#uids[number] = uid);
  }

  sharedShape(shape: Shape): Shape {
    const key = JSON.stringify(shape);
    const known = this.#shapes.get(key);
    if (known) return known;
    if (this.#shapes.size >= SHAPES_KEPT) this.#shapes.clear();
    this.#shapes.set(key, shape);
    return shape;
  }
}

/** One policy's replicas, by cluster, in about a tenth of the memory that objects take. Each read makes a new object. */
export class PackedReplicas {
  size = 0;
  readonly #pages = new Map<number, Page>();

  constructor(private readonly packing: Packing) {}

  get(cluster: string): ReplicaState | undefined {
    const number = this.packing.numberOf(cluster);
    const page = number === undefined ? undefined : this.#pages.get(pageOf(number));
    return page && unpack(page, (number as number) % PAGE_ROWS, cluster);
  }

  has(cluster: string): boolean {
    const number = this.packing.numberOf(cluster) ?? NaN;
    return this.#pages.get(pageOf(number))?.shapes[number % PAGE_ROWS] !== undefined;
  }

  set(replica: ReplicaState): void {
    const number = this.packing.enrol(replica.cluster);
    const page = this.#pages.get(pageOf(number)) ?? this.#addPage(pageOf(number));
    const row = number % PAGE_ROWS;
    if (!page.shapes[row]) this.size++;
    page.shapes[row] = this.packing.sharedShape(pack(replica, page.bytes, row * ROW_BYTES));
    page.clusterUIDs[row] = this.packing.sharedUID(number, replica.release?.cluster);
  }

  delete(cluster: string): void {
    const number = this.packing.numberOf(cluster) ?? NaN;
    const page = this.#pages.get(pageOf(number));
    if (!page?.shapes[number % PAGE_ROWS]) return;
    this.size--;
    page.shapes[number % PAGE_ROWS] = undefined;
    if (!page.shapes.some(Boolean)) this.#pages.delete(pageOf(number));
  }

  *values(): Iterable<ReplicaState> {
    for (const [index, page] of this.#pages) {
      for (let row = 0; row < PAGE_ROWS; row++) {
        const replica = unpack(page, row, this.packing.names[index * PAGE_ROWS + row] ?? '');
        if (replica) yield replica;
      }
    }
  }

  #addPage(index: number): Page {
    const page = {
      bytes: Buffer.alloc(PAGE_ROWS * ROW_BYTES),
      shapes: new Array<Shape | undefined>(PAGE_ROWS),
      clusterUIDs: new Array<string | undefined>(PAGE_ROWS),
    };
    this.#pages.set(index, page);
    return page;
  }
}

function pageOf(number: number): number {
  return Math.floor(number / PAGE_ROWS);
}

/** Writes the row, and gives the rest. A field that has no place in the row stays in the shape, so none is ever lost. */
function pack(replica: ReplicaState, bytes: Buffer, at: number): Shape {
  const { release, seal = '', uid } = replica;
  bytes.writeDoubleLE(replica.version, at + AT.version);
  bytes.writeDoubleLE(replica.stampMs, at + AT.stampMs);
  bytes.writeDoubleLE(replica.outcomeAtMs, at + AT.outcomeAtMs);
  bytes.writeDoubleLE(replica.outcomeVersion, at + AT.outcomeVersion);
  bytes.writeDoubleLE(replica.recordedAtMs ?? NaN, at + AT.recordedAtMs);
  bytes.writeDoubleLE(release?.over ?? NaN, at + AT.over);
  bytes.writeUInt32LE(replica.metadata, at + AT.metadata);
  const [fitsSeal, fitsUID] = [SEAL.test(seal), UUID.test(uid)];
  if (fitsSeal) bytes.write(seal, at + AT.seal, 'hex');
  if (fitsUID) bytes.write(uid.replaceAll('-', ''), at + AT.uid, 'hex');
  return {
    ...replica,
    cluster: '',
    version: 0,
    stampMs: 0,
    outcomeAtMs: 0,
    outcomeVersion: 0,
    recordedAtMs: undefined,
    metadata: 0,
    seal: fitsSeal ? IN_ROW : replica.seal,
    uid: fitsUID ? IN_ROW : uid,
    release:
      release &&
      extended(release, {
        cluster: '',
        over: undefined,
        uid: release.uid === uid ? IN_ROW : release.uid,
      }),
  };
}

function unpack(
  { bytes, shapes, clusterUIDs }: Page,
  row: number,
  cluster: string,
): ReplicaState | undefined {
  const shape = shapes[row];
  if (!shape) return undefined;
  const at = row * ROW_BYTES;
  const hex = bytes.toString('hex', at + AT.seal, at + ROW_BYTES);
  const replica = { ...shape };
  replica.cluster = cluster;
  replica.version = bytes.readDoubleLE(at + AT.version);
  replica.stampMs = bytes.readDoubleLE(at + AT.stampMs);
  replica.outcomeAtMs = bytes.readDoubleLE(at + AT.outcomeAtMs);
  replica.outcomeVersion = bytes.readDoubleLE(at + AT.outcomeVersion);
  replica.recordedAtMs = unlessNaN(bytes.readDoubleLE(at + AT.recordedAtMs));
  replica.metadata = bytes.readUInt32LE(at + AT.metadata);
  if (shape.seal === IN_ROW) replica.seal = hex.slice(0, 12);
  if (shape.uid === IN_ROW)
    replica.uid = [
      hex.slice(12, 20),
      hex.slice(20, 24),
      hex.slice(24, 28),
      hex.slice(28, 32),
      hex.slice(32),
    ].join('-');
  if (!shape.release) return replica;
  const release = (replica.release = { ...shape.release });
  release.cluster = clusterUIDs[row] ?? '';
  release.over = unlessNaN(bytes.readDoubleLE(at + AT.over));
  if (release.uid === IN_ROW) release.uid = replica.uid;
  return replica;
}

function unlessNaN(value: number): number | undefined {
  return Number.isNaN(value) ? undefined : value;
}
