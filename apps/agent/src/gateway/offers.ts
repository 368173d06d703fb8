import { sameJson, type PolicyStatus } from '#api';
import { readReport } from '#protocol';
import { manifestDigest, type WireOffer } from '#protocol/gateway';
import type { Offer } from '../hub/link.js';

export interface Held {
  offer: Offer;
  specHash: string;
  /** The report as it travels. */
  status?: PolicyStatus;
}

/** What the gateway was last heard to hold. */
export class Offers {
  readonly #byPolicy = new Map<string, Held>();

  constructor(private readonly onChange: (policy: string) => void) {}

  get(policy: string): Held | undefined {
    return this.#byPolicy.get(policy);
  }

  list(): Offer[] {
    return Array.from(this.#byPolicy.values(), ({ offer }) => offer);
  }

  get digest(): string {
    return manifestDigest(this.list().map(({ assignment, position }) => [assignment.policy, position]));
  }

  /** The policies that have changed, come or gone. */
  differingFrom(versions: Record<string, number>): string[] {
    const all = new Set([...this.#byPolicy.keys(), ...Object.keys(versions)]);
    return [...all].filter((policy) => this.get(policy)?.offer.position !== versions[policy]);
  }

  /** @param asked What was held when the read was sent, whose spec the gateway may have left out. */
  take(policy: string, wire: WireOffer | undefined, asked: Held | undefined): void {
    const held = this.get(policy);
    if (wire?.id === held?.offer.id && wire?.version === held?.offer.position) return;
    if (wire) this.#byPolicy.set(policy, decode(wire, asked, held));
    else this.#byPolicy.delete(policy);
    this.onChange(policy);
  }

  /** The gateway has stored a report on top of `held`. */
  reported(held: Held, status: PolicyStatus, version: number): void {
    const { policy } = held.offer.assignment;
    const offer = { ...held.offer, position: version, report: readReport(status) };
    this.#byPolicy.set(policy, { ...held, offer, status });
    this.onChange(policy);
  }
}

function decode(wire: WireOffer, asked: Held | undefined, held: Held | undefined): Held {
  const { id, version, edited, specHash, report } = wire;
  const { content } = wire.assignment;
  const spec =
    content.spec ?? (asked?.specHash === specHash ? asked.offer.assignment.content.spec : undefined);
  if (!spec) throw new Error('the gateway sent an assignment with no spec');
  const assignment = { ...wire.assignment, content: { ...content, spec } };
  const offer: Offer = {
    assignment: held && sameJson(held.offer.assignment, assignment) ? held.offer.assignment : assignment,
    integrity: edited ? 'Edited' : 'Sealed',
    id,
    position: version,
    report: report && readReport(report),
  };
  return { offer, specHash, status: report };
}
