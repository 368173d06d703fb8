// The ports through which a policy's writes reach its journal before they reach the cluster.
import { digest, type KubeObject, type Resource } from '#api';
import { createStep, deleteStep, isRefusal, isRepair, updateStep } from '#compliance';
import type { ClusterPort, ClusterReader, Step } from '#compliance';
import { keyOf, readsOf } from '../cluster/objects.js';
import { rehearsal } from '../cluster/rehearsal.js';
import { Superseded } from '../cluster/superseded.js';
import type { Intent } from './chapters.js';
import type { Journal } from './journal.js';

/** Whose writes these are. */
export interface Recording {
  journal: Journal;
  template: string;
  /** Its deletions are prunes. */
  prunes?: boolean;
  /** Makes all the writes that are to come over a port that carries none out, so that one store serves for all. */
  foresee?: (port: ClusterPort) => Promise<unknown>;
}

interface PendingWrite<T> extends Intent {
  id: string;
  send: () => Promise<T>;
  /** The step as the server's reply shows it. */
  stepOf: (reply: T) => Step;
}

type Around = <T>(write: PendingWrite<T>) => Promise<T>;

/** A port that makes no write until its inverse is stored. It serves for one evaluation. */
export function recorded(port: ClusterPort, { journal, template, prunes, foresee }: Recording): ClusterPort {
  const notes = new Notes(port);
  const signed = (step: Step): Step => ({ ...step, template, ...(prunes && { pruned: true }) });
  const repairs = (step: Step): boolean => isRepair(step, journal.seen.get(keyOf(step.object)));
  let unforeseen = foresee;

  async function announce(first: PendingWrite<unknown>): Promise<void> {
    const intents = new Map<string, Intent>();
    const add = ({ id, step, over }: PendingWrite<unknown>): void => {
      if (!repairs(step)) intents.set(id, { step: signed(step), over });
    };
    const rehearse = unforeseen;
    unforeseen = undefined;
    await rehearse?.(foreseeing(port, notes, add));
    add(first);
    await journal.announce(intents);
  }

  const around: Around = async (write) => {
    const { id, step, send, stepOf } = write;
    if (repairs(step)) return send();
    if (!journal.covers(id, step)) await announce(write as PendingWrite<unknown>);
    try {
      const reply = await send();
      journal.confirm(id, signed(stepOf(reply)));
      return reply;
    } catch (error) {
      if (isRefusal(error) || error instanceof Superseded) journal.withdraw(id);
      else journal.doubt(id);
      throw error;
    }
  };
  journal.sightings.push(notes.latest);
  return intercepted({ ...port, ...notes.reader }, notes, around, (object) =>
    notes.latest.set(keyOf(object), object),
  );
}

/** A rehearsal that tells of each write. */
function foreseeing(
  port: ClusterPort,
  notes: Notes,
  add: (write: PendingWrite<unknown>) => void,
): ClusterPort {
  const rehearsed = rehearsal(notes.reader, (resource, object) =>
    port.create(resource, object, { dryRun: true }),
  );
  const around: Around = (write) => {
    add(write as PendingWrite<unknown>);
    return write.send();
  };
  return intercepted(rehearsed, notes, around, () => undefined);
}

function intercepted(
  port: ClusterPort,
  notes: Notes,
  around: Around,
  onStored: (object: KubeObject) => void,
): ClusterPort {
  const stored = (object: KubeObject): KubeObject => (onStored(object), object);
  return {
    ...readsOf(port),
    create(resource, object, options) {
      if (options?.dryRun) return port.create(resource, object, options);
      const send = (): Promise<KubeObject> => port.create(resource, object).then(stored);
      const stepOf = (reply: KubeObject): Step => createStep(object, reply);
      return around({ id: digest(['create', object]), step: createStep(object), send, stepOf });
    },
    async update(resource, object) {
      const live = await notes.basisOf(resource, object);
      const send = (): Promise<KubeObject> => port.update(resource, object).then(stored);
      // With no such version on the server, the write can only be refused.
      if (!live) return send();
      const step = updateStep(live, notes.replyTo(object));
      const stepOf = (reply: KubeObject): Step => updateStep(live, reply);
      return around({ id: digest(object), step, over: object.metadata.resourceVersion, send, stepOf });
    },
    delete(resource, object) {
      const step = deleteStep(object);
      const send = (): Promise<void> => port.delete(resource, object);
      return around({ id: digest(['delete', object]), step, send, stepOf: () => step });
    },
  };
}

/** What an evaluation has read, so that recording its writes costs no request of its own. */
class Notes {
  readonly reader: ClusterReader;
  readonly latest = new Map<string, KubeObject>();
  readonly #listed = new Map<string, KubeObject>();
  readonly #replies = new Map<string, KubeObject>();

  constructor(private readonly source: ClusterReader) {
    this.reader = {
      ...readsOf(source),
      get: async (...call) => {
        const object = await source.get(...call);
        if (object) this.latest.set(keyOf(object), object);
        return object;
      },
      list: async (...call) => {
        const objects = await source.list(...call);
        for (const object of objects) this.#listed.set(keyOf(object), object);
        return objects;
      },
      dryRunUpdate: async (resource, object) => {
        const id = digest(object);
        const reply = this.#replies.get(id) ?? (await source.dryRunUpdate(resource, object));
        this.#replies.set(id, reply);
        return reply;
      },
    };
  }

  /** The version of the object that an update replaces. */
  async basisOf(resource: Resource, object: KubeObject): Promise<KubeObject | undefined> {
    const { name, namespace, resourceVersion } = object.metadata;
    const isBasis = (each?: KubeObject): boolean =>
      !!each && each.metadata.resourceVersion === resourceVersion;
    const known = [this.latest, this.#listed].map((read) => read.get(keyOf(object))).find(isBasis);
    return known ?? [await this.source.get(resource, name, namespace, { fresh: true })].find(isBasis);
  }

  /** What the server would store, as far as a dry run has shown. */
  replyTo(object: KubeObject): KubeObject {
    return this.#replies.get(digest(object)) ?? object;
  }
}
