import type { HealthSettings } from '#api';
import { isRefusal, manages, objectKey, refusalFor } from '#compliance';
import type { ObjectRef, RelatedObject, SecretHolders } from '#compliance';
import { degraded, hasHealth, progressing, type Finding, type Restarts } from '#health';
import { KubeError } from '#kube';
import type { Report } from '#protocol';
import { againstBaseline } from './baseline.js';
import type { HealthRecord } from './record.js';
import type { Sighting, Survey } from './survey.js';

/** An enforced template, and the objects that it relates to. */
export interface Enforced {
  name: string;
  related: readonly RelatedObject[];
  underway?: string;
}

export interface InspectionTerms {
  settings: HealthSettings;
  secretHolders: Pick<SecretHolders, 'has'>;
  /** The health last reported on this stamp. */
  reported: Report['health'];
  /** Reads the record if need be. */
  record: () => Promise<HealthRecord>;
  /** Whether the pods of Healthy workloads are to be read too. */
  isSoaking: () => Promise<boolean>;
}

/** The server has said no, and would again. */
export function isRefused(error: unknown): boolean {
  return isRefusal(error) || (error instanceof KubeError && refusalFor(error) !== undefined);
}

/** One look at all that a policy enforces and watches. Each cause in it is a whole sentence. */
export class Inspection {
  /** Of what is not Healthy. */
  readonly findings: Finding[] = [];
  readonly restarts: Restarts[] = [];
  /** Why something could not be read. That is never Healthy. */
  readonly errors: Error[] = [];
  /** Something in it has containers. */
  hasPods = false;

  constructor(
    private readonly survey: Survey,
    private readonly terms: InspectionTerms,
  ) {}

  async run(templates: readonly Enforced[]): Promise<this> {
    const { rules = [], watch = [] } = this.terms.settings;
    for (const { name, related, underway } of templates) {
      if (underway) this.findings.push(progressing(`template ${name}: ${underway}`));
      for (const { object } of related.filter((row) => manages(row) && hasHealth(row.object, rules))) {
        const subject = `template ${name}: ${nameOf(object)}`;
        await this.attempt(subject, async () => {
          const sighting = await this.survey.object(object);
          if (sighting) await this.#take(subject, sighting, ({ finding }) => finding);
          else this.findings.push(progressing(`${subject} does not exist`));
        });
      }
    }
    if (watch.length > 0) await this.attempt('health.watch', () => this.#inspectWatched(templates));
    return this;
  }

  /** Runs a step, and turns its failure into a finding. */
  async attempt(subject: string, step: () => Promise<void>): Promise<void> {
    // A server that does not answer is not asked a thousand times.
    if (!this.errors.every(isRefused)) return;
    try {
      await step();
    } catch (error) {
      this.errors.push(error as Error);
      this.findings.push(progressing(`${subject} cannot be judged: ${(error as Error).message}`));
    }
  }

  /** Whoever scales a broken workload to zero has stopped it, and shown nothing about the change. */
  #unlessSilenced(subject: string, { isIdle }: Sighting, finding: Finding): Finding {
    const { state, message = '' } = this.terms.reported ?? {};
    return isIdle && state === 'Degraded' && message.startsWith(`${subject} `)
      ? degraded('was scaled to 0 while it was Degraded. Scale it up, or fix the policy')
      : finding;
  }

  async #inspectWatched(templates: readonly Enforced[]): Promise<void> {
    const { baseline, soaked } = await this.terms.record();
    const own = new Set(templates.flatMap(({ related }) => related.map(({ object }) => objectKey(object))));
    const watched = await this.survey.watched(this.terms.settings.watch ?? []);
    for (const [key, healthyAt] of Object.entries(baseline?.workloads ?? {})) {
      if (own.has(key)) continue;
      const [, kind, namespace, name] = key.split('/');
      const subject = `watched ${kind} ${namespace}/${name}`;
      const sighting = watched.get(key);
      if (sighting) await this.#take(subject, sighting, (seen) => againstBaseline(seen, healthyAt));
      // Its owner may retire it, once this release has shown that it does no harm.
      else if (!soaked)
        this.findings.push(degraded(`${subject} is gone, or has lost the labels that select it`));
    }
  }

  async #take(subject: string, given: Sighting, findingOf: (sighting: Sighting) => Finding): Promise<void> {
    this.hasPods ||= Boolean(given.brood ?? given.restarts);
    const needsPods = given.brood && (given.finding.state !== 'Healthy' || (await this.terms.isSoaking()));
    const sighting = needsPods ? await this.survey.withPods(given) : given;
    for (const each of sighting.restarts ?? [])
      this.restarts.push({ ...each, cause: `${subject} ${each.cause}` });
    const { state, cause, detail } = this.#unlessSilenced(subject, sighting, findingOf(sighting));
    if (state === 'Healthy') return;
    const isShown = detail && given.object.kind !== 'Secret' && !this.terms.secretHolders.has(given.object);
    this.findings.push({ state, cause: `${subject} ${cause}${isShown ? `: ${detail}` : ''}` });
  }
}

function nameOf({ kind, metadata: { namespace, name } }: ObjectRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}
