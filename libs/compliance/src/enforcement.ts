import { setTimeout } from 'node:timers/promises';
import type { KubeObject } from '#api';
import {
  cannotUpdate,
  findingFor,
  isStale,
  judgeStatus,
  stillTerminating,
  updateRefused,
  type Remedy,
} from './assessment.js';
import { hasStatus } from './comparison/objects.js';
import type { EvaluationOptions, Write } from './evaluation.js';
import {
  CREATION_ERROR,
  DELETION_ERROR,
  describeSubject,
  OUTCOMES,
  violation,
  type Finding,
  type Outcome,
} from './findings.js';
import { isRefusal, type ClusterPort, type Refusal } from './port.js';
import { needsRecreation, obstacles, type Rehearsal } from './rehearsal.js';
import { refOf, type Ownership } from './report/related.js';
import { serverText } from './secrecy.js';
import type { Target } from './targets/target.js';

const RECREATE_ATTEMPTS = 3;
const RECREATE_PAUSE_MS = 1000;
/** Refusals of a new object that the deletion of the old one will lift. */
const HELD_BY_OLD_OBJECT = /already allocated|exceeded quota/;

/** OCM's words, which users' alerts match on. */
const MAY_RECREATE =
  ', likely due to immutable fields not matching, you may set spec["object-templates"][].recreateOption to ' +
  'recreate the object';
const ALTERED_AT_CREATION =
  ', and is not recreated again: the cluster alters it as it is created, so the definition must state the result';
const LEFT_OUT =
  ', because the definition leaves out a field that another client set; state that field, or use musthave';

/** Carries out remedies. Nothing else in this library holds a port that can write. */
export class Enforcer {
  readonly writes: Write[] = [];

  constructor(
    private readonly port: ClusterPort,
    private readonly ownership: Ownership,
    private readonly sleep: NonNullable<EvaluationOptions['sleep']> = setTimeout,
  ) {}

  /** Throws the server's refusal if the object has changed since it was read. */
  async apply(target: Target, remedy: Remedy, found: Finding): Promise<Finding> {
    try {
      if (remedy.verb === 'delete') return await this.#remove(target, remedy.live);
      const done = remedy.verb === 'create' ? await this.#create(target) : await this.#update(target, remedy);
      const { diff, fields } = done.refused ? found : done;
      return { ...done, diff, fields, loggedDiff: found.loggedDiff, before: found.outcome };
    } catch (error) {
      if (!isRefusal(error) || isStale(error, target)) throw error;
      if (remedy.verb === 'update') return { ...found, ...updateRefused(target, error) };
      const outcome = remedy.verb === 'create' ? cannotCreate(target, error) : cannotDelete(target, error);
      return { ...found, outcome, before: found.outcome, refused: true };
    }
  }

  async #create(target: Target): Promise<Finding> {
    const created = await this.port.create(target.resource, newObject(target));
    this.#wrote('create', target);
    this.ownership.recordCreation(created);
    return findingFor(target, hasStatus(target) ? statusUnchecked(target) : OUTCOMES.created, created);
  }

  async #remove(target: Target, live: KubeObject): Promise<Finding> {
    await this.#delete(target, live);
    return (await this.#remains(target, live)) ?? findingFor(target, OUTCOMES.deleted);
  }

  /** A server accepts a deletion long before finalizers, or a Pod's grace period, let the object go. */
  async #remains(
    target: Target,
    { metadata: { name, namespace, uid } }: KubeObject,
  ): Promise<Finding | undefined> {
    const now = await this.port.get(target.resource, name, namespace, { fresh: true });
    return now && now.metadata.uid === uid ? stillTerminating(target, now) : undefined;
  }

  async #delete(target: Target, live: KubeObject): Promise<void> {
    if (live.metadata.deletionTimestamp) return;
    await this.port.delete(target.resource, live);
    this.#wrote('delete', target);
  }

  async #update(target: Target, update: Remedy & { verb: 'update' }): Promise<Finding> {
    const { live, invalid } = update;
    const { recreateOption } = target.entry;
    const isImmutable = needsRecreation(target, live, update);
    const recreates = recreateOption === 'Always' || (recreateOption === 'IfRequired' && isImmutable);
    // What this very definition made would come out the same again, for ever.
    const isFutile = isImmutable && target.isOwnMake;
    if (recreates && !isFutile) return this.#recreate(target, live);
    if (invalid) {
      const advice = isFutile
        ? ALTERED_AT_CREATION
        : isImmutable
          ? MAY_RECREATE
          : removalAdvice(target, update);
      const reason = serverText(invalid, target.secrecy);
      return cannotUpdate(
        target,
        `${describeSubject(target)} cannot be updated${advice}, reason: \`${reason}\``,
      );
    }
    const updated = await this.port.update(target.resource, update.merged);
    this.#wrote('update', target);
    return judgeStatus(target, updated, OUTCOMES.updated);
  }

  async #recreate(target: Target, live: KubeObject): Promise<Finding> {
    const obstacle = await this.#rehearseCreation(target);
    if (obstacle) {
      return cannotUpdate(
        target,
        `${describeSubject(target)} was left as it is, because its replacement could not be created: ` +
          `\`${serverText(obstacle, target.secrecy)}\``,
      );
    }
    await this.#delete(target, live);
    for (let attempt = 1; ; attempt++) {
      try {
        const created = await this.port.create(target.resource, newObject(target));
        this.#wrote('create', target);
        this.ownership.recordReplacement(live, created);
        return judgeStatus(target, created, OUTCOMES.updated);
      } catch (error) {
        if (!isRefusal(error)) throw error;
        if (attempt === RECREATE_ATTEMPTS) {
          // An old object that is still going, held by a finalizer, is a delay and no refusal.
          const refused = error.reason !== 'AlreadyExists';
          const old = refused ? undefined : await this.#remains(target, live);
          return old ?? { ...findingFor(target, cannotCreate(target, error)), refused };
        }
      }
      await this.sleep(RECREATE_PAUSE_MS);
    }
  }

  /**
   * An Invalid update may also mean a faulty or partial definition, and then a recreate would only destroy.
   * A server validates before it looks for a namesake, so AlreadyExists means that the definition is good.
   */
  async #rehearseCreation(target: Target): Promise<Refusal | undefined> {
    try {
      await this.port.create(target.resource, newObject(target), { dryRun: true });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (error.reason !== 'AlreadyExists' && !HELD_BY_OLD_OBJECT.test(error.message)) return error;
    }
    return undefined;
  }

  #wrote(verb: Write['verb'], target: Target): void {
    this.writes.push({ verb, object: refOf(target) });
  }
}

/** The definition, less what one pasted from `kubectl get -o yaml` holds and no new object may. */
function newObject({ definition }: Target): KubeObject {
  const object = definition as KubeObject;
  const { resourceVersion, uid, managedFields, ...metadata } = object.metadata;
  return { ...object, metadata };
}

function removalAdvice(target: Target, update: Rehearsal): string {
  if (update.dropsOthersFields) return LEFT_OUT;
  const fields = obstacles(target, update);
  return fields.length > 0 ? `; to remove ${fields.join(' and ')}, set it to null in the definition` : '';
}

function statusUnchecked(target: Target): Outcome {
  return violation(
    `${OUTCOMES.created.reason}, status unchecked`,
    `${describeSubject(target)} was created successfully, the status of the object will be verified in the next evaluation`,
  );
}

function cannotCreate(target: Target, refusal: Refusal): Outcome {
  const reason = serverText(refusal, target.secrecy);
  return violation(
    CREATION_ERROR,
    `${describeSubject(target)} is missing, and cannot be created, reason: \`${reason}\``,
  );
}

function cannotDelete(target: Target, refusal: Refusal): Outcome {
  const reason = serverText(refusal, target.secrecy);
  return violation(
    DELETION_ERROR,
    `${describeSubject(target)} exists, and cannot be deleted, reason: \`${reason}\``,
  );
}
