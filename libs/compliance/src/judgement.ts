import {
  assess,
  findingFor,
  isStale,
  reliesOnOldStatus,
  type Assessment,
  type Remedy,
} from './assessment.js';
import { contradictionFinding, contradicts, type Claim } from './contradictions.js';
import type { Enforcer } from './enforcement.js';
import type { Fights, Stake } from './fights.js';
import { describeSubject, OUTCOMES, type Finding } from './findings.js';
import { isRefusal } from './port.js';
import { digestOf, type Precedents } from './precedents.js';
import { keyOf } from './report/related.js';
import { fightFinding, findRival } from './rivals.js';
import { withoutServerText } from './secrecy.js';
import { nothingSelected } from './targets/find.js';
import { concerns, finds, reread, withLive, type Scope, type Target } from './targets/target.js';

const MAX_ATTEMPTS = 5;

/** What an entry made of an object in this evaluation. */
interface Ruling extends Claim {
  finding: Finding;
  wrote: boolean;
}

/** Judges the targets of one evaluation's entries in turn and, given an enforcer, puts them right. */
export class Judge {
  /** A repair was not made, because its object is in a truce. */
  heldBack = false;
  /** By object. */
  readonly #rulings = new Map<string, Ruling[]>();
  #confirming = false;

  constructor(
    private readonly precedents: Precedents,
    private readonly enforcer?: Enforcer,
    private readonly fights?: Fights,
  ) {}

  /** From now on it only reads, to see whether its rulings still stand. */
  startConfirming(): void {
    this.#confirming = true;
  }

  async judge(scope: Scope, targets: Target[]): Promise<Finding[]> {
    const concerned = targets.filter((target) => concerns(scope, target));
    if (concerned.length === 0) {
      return targets.map((target) => ({ ...findingFor(target, OUTCOMES.missingAsExpected), unlisted: true }));
    }
    const findings: Finding[][] = [];
    for (const target of concerned) {
      findings.push(await (target.name ? this.#settle(scope, target) : search(scope, target)));
    }
    return findings.some(({ length }) => length > 0)
      ? findings.flat()
      : [{ outcome: nothingSelected(scope) }];
  }

  /** One named object. No finding if it has stopped being a target meanwhile. */
  async #settle(scope: Scope, given: Target): Promise<Finding[]> {
    return untilCurrent(scope, given, (current) => {
      const claim = { scope, target: this.precedents.applyTo(current) };
      return this.#confirming ? this.#confirm(claim) : this.#rule(claim);
    });
  }

  async #rule(claim: Claim): Promise<Finding> {
    const { target } = claim;
    const assessment = await assess(target, claim.scope.reader);
    const writes = this.enforcer?.writes.length;
    const finding = await this.#act(claim, assessment);
    const wrote = this.enforcer?.writes.length !== writes;
    this.#rulings.set(keyOf(target), [...this.#rulingsOn(target), { ...claim, finding, wrote }]);

    const agrees =
      !finding.refused && (!assessment.remedy || (wrote && !finding.live?.metadata.deletionTimestamp));
    const made = finding.live?.metadata.uid === target.live?.metadata.uid ? undefined : finding.live;
    if (agrees) this.precedents.noteAgreement(target, made);
    else this.precedents.noteDisagreement(target);

    if (wrote) this.fights?.noteWrite(stakeOf(target));
    const rival = !finding.refused && this.fights?.rivalOver(stakeOf(target), { agrees: !assessment.remedy });
    return rival ? fightFinding(target, rival, finding) : finding;
  }

  async #act(claim: Claim, { finding, remedy }: Assessment): Promise<Finding> {
    if (!remedy || !this.enforcer) return finding;
    const opponent = await this.#opponentOf(claim, remedy);
    if (opponent) return contradictionFinding(opponent, claim, finding);

    const stake = stakeOf(claim.target);
    if (this.fights?.noteDrift(stake)) this.fights.nameRival(stake, await this.#rivalOver(claim, remedy));
    if (!this.fights?.holdsBack(stake)) return this.enforcer.apply(claim.target, remedy, finding);
    this.heldBack = true;
    return finding;
  }

  async #opponentOf(claim: Claim, remedy: Remedy): Promise<Claim | undefined> {
    for (const earlier of this.#rulingsOn(claim.target)) {
      const { type, rendered } = earlier.target.entry;
      // Raw text may delete an object only while it is wrong, and make it anew: stopping halfway would lose it.
      if (earlier.wrote && type === 'mustnothave' && rendered) continue;
      if (remedy.verb === 'create' && type !== 'mustnothave') continue;
      if (await contradicts(earlier, claim, remedy)) return earlier;
    }
    return undefined;
  }

  async #confirm(claim: Claim): Promise<Finding> {
    const { target } = claim;
    const ruling = this.#rulingsOn(target).find((made) => made.target.entry.index === target.entry.index);
    const version = target.live?.metadata.resourceVersion;
    if (ruling && version && version === ruling.finding.live?.metadata.resourceVersion) return ruling.finding;
    const { finding, remedy } = await assess(target, claim.scope.reader);
    if (!remedy || !ruling?.wrote) return finding;
    return fightFinding(target, await this.#rivalOver(claim, remedy), finding);
  }

  #rivalOver({ scope, target }: Claim, remedy: Remedy): Promise<string> {
    return findRival(target, remedy, this.fights?.laterWriters(stakeOf(target)) ?? [], scope.reader);
  }

  #rulingsOn(target: Target): Ruling[] {
    return this.#rulings.get(keyOf(target)) ?? [];
  }
}

function stakeOf(target: Target): Stake {
  return { object: keyOf(target), entry: target.entry.index, content: digestOf(target.definition) };
}

/** Reads the object again whenever the server says that it has changed. */
async function untilCurrent(
  scope: Scope,
  first: Target,
  judge: (target: Target) => Promise<Finding>,
): Promise<Finding[]> {
  let target: Target | undefined = first;
  for (let attempt = 1; target && concerns(scope, target); attempt++) {
    try {
      return [await judge(target)];
    } catch (error) {
      if (!isRefusal(error) || !isStale(error, target)) {
        throw target.secrecy === 'none' ? error : withoutServerText(error, describeSubject(target));
      }
    }
    if (attempt === MAX_ATTEMPTS) throw new Error(`${describeSubject(target)} keeps changing`);
    target = await reread(scope, target);
  }
  return [];
}

/** A definition with no name and no selector looks for matches, and is never enforced. */
async function search(scope: Scope, target: Target): Promise<Finding[]> {
  const all = await scope.reader.list(target.resource, target.namespace);
  const hits = all
    .filter((live) => finds(target, live))
    .map((live) => ({ ...withLive(scope, target, live), name: live.metadata.name }));

  if (target.entry.type === 'mustnothave') {
    if (hits.length === 0) return [findingFor(target, OUTCOMES.missingAsExpected)];
    return hits.map((hit) => findingFor(hit, OUTCOMES.found));
  }
  const current = hits.filter((hit) => !(hit.live && reliesOnOldStatus(hit, hit.live)));
  const [first = hits[0], second] = current;
  if (!first) return [findingFor(target, all.length > 0 ? OUTCOMES.notAsSpecified : OUTCOMES.notFound)];
  if (second) return current.map((hit) => findingFor(hit, OUTCOMES.asSpecified));
  return untilCurrent(scope, first, async (hit) => (await assess(hit, scope.reader)).finding);
}
