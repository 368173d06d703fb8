import { assess, findingFor, isStale } from './assessment.js';
import { matchesSearch } from './comparison/objects.js';
import type { Enforcer } from './enforcement.js';
import { describeSubject, OUTCOMES, type Finding } from './findings.js';
import { isRefusal } from './port.js';
import { withoutServerText } from './secrecy.js';
import { nothingSelected } from './targets/find.js';
import { reread, type Scope, type Target } from './targets/target.js';

const MAX_ATTEMPTS = 5;

/** Judges an entry's targets in turn and, given an enforcer, puts them right. */
export async function judge(scope: Scope, targets: Target[], enforcer?: Enforcer): Promise<Finding[]> {
  const concerned = targets.filter((target) => concerns(scope, target));
  if (concerned.length === 0) {
    return targets.map((target) => ({ ...findingFor(target, OUTCOMES.missingAsExpected), unlisted: true }));
  }
  const findings: Finding[][] = [];
  for (const target of concerned) {
    findings.push(await (target.name ? settle(scope, target, enforcer) : search(scope, target)));
  }
  return findings.some(({ length }) => length > 0) ? findings.flat() : [{ outcome: nothingSelected(scope) }];
}

/** With a selector and no name, not even a templated one, mustnothave needs the definition to match too. */
function concerns({ selection, entry }: Scope, target: Target): boolean {
  if (!selection || entry.name.templated || entry.type !== 'mustnothave') return true;
  return target.live !== undefined && matchesSearch(target, target.live);
}

/** One named object. No finding if it has stopped being a target meanwhile. */
async function settle(scope: Scope, target: Target, enforcer?: Enforcer, attempt = 1): Promise<Finding[]> {
  try {
    const { finding, remedy } = await assess(target, scope.reader);
    return [remedy && enforcer ? await enforcer.apply(target, remedy, finding) : finding];
  } catch (error) {
    if (!isRefusal(error) || !isStale(error, target)) {
      throw target.secrecy === 'none' ? error : withoutServerText(error, describeSubject(target));
    }
  }
  if (attempt === MAX_ATTEMPTS) throw new Error(`${describeSubject(target)} keeps changing`);
  const current = await reread(scope, target);
  return current && concerns(scope, current) ? settle(scope, current, enforcer, attempt + 1) : [];
}

/** A definition with no name and no selector looks for matches, and is never enforced. */
async function search(scope: Scope, target: Target): Promise<Finding[]> {
  const all = await scope.reader.list(target.resource, target.namespace);
  const hits = all
    .filter((live) => matchesSearch(target, live))
    .map((live) => ({ ...target, name: live.metadata.name, live }));

  if (target.entry.type === 'mustnothave') {
    if (hits.length === 0) return [findingFor(target, OUTCOMES.missingAsExpected)];
    return hits.map((hit) => findingFor(hit, OUTCOMES.found));
  }
  const [first, second] = hits;
  if (!first) return [findingFor(target, all.length > 0 ? OUTCOMES.notAsSpecified : OUTCOMES.notFound)];
  return second ? hits.map((hit) => findingFor(hit, OUTCOMES.asSpecified)) : settle(scope, first);
}
