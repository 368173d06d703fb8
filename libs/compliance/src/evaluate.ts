import type { ConfigurationPolicy } from '#api';
import { field } from './comparison/fields.js';
import type { Demand } from './demands.js';
import { Enforcer } from './enforcement.js';
import { readEntries } from './entries.js';
import type { Entry } from './entry.js';
import type { Evaluated, Evaluation, EvaluationOptions } from './evaluation.js';
import { notification, PolicyFault, violation, type Finding } from './findings.js';
import { Judge } from './judgement.js';
import { isRefusal, type ClusterPort, type ClusterReader } from './port.js';
import { Precedents } from './precedents.js';
import { objectKey } from './pruning.js';
import { Renderer } from './rendering.js';
import { keyOf, Ownership, rowsOf, unite } from './report/related.js';
import { report } from './report/report.js';
import type { RelatedObject } from './status.js';
import { findTargets } from './targets/find.js';

/** `onDemand` hears of each object that an entry names, with what is asked of it. */
type Options = EvaluationOptions & { onDemand?: (demand: Demand) => void };

/** Evaluates a ConfigurationPolicy, and enforces it if its `remediationAction` says so. It never prunes. */
export function evaluate(
  policy: ConfigurationPolicy,
  port: ClusterPort,
  options: Options,
): Promise<Evaluation> {
  if (!enforces(policy)) return inspect(policy, port, options);
  const pass = startPass(policy, port, options);
  const enforcer = new Enforcer(port, pass.ownership, options.sleep);
  return run({ ...pass, enforcer, judge: new Judge(pass.precedents, enforcer, options.fights) });
}

/** Evaluates a ConfigurationPolicy as inform, whatever it says. */
export function inspect(
  policy: ConfigurationPolicy,
  reader: ClusterReader,
  options: Options,
): Promise<Evaluation> {
  const pass = startPass(policy, reader, options);
  return run({ ...pass, judge: new Judge(pass.precedents) });
}

interface Pass {
  policy: ConfigurationPolicy;
  reader: ClusterReader;
  options: Options;
  renderer: Renderer;
  ownership: Ownership;
  precedents: Precedents;
  judge: Judge;
  enforcer?: Enforcer;
}

function enforces({ spec }: ConfigurationPolicy): boolean {
  return spec.remediationAction?.toLowerCase() === 'enforce';
}

function startPass(
  policy: ConfigurationPolicy,
  reader: ClusterReader,
  options: EvaluationOptions,
): Omit<Pass, 'judge'> {
  return {
    policy,
    reader,
    options,
    renderer: new Renderer(policy, reader, options),
    ownership: new Ownership(earlierRows(policy, options)),
    precedents: new Precedents(options.precedents ?? [], enforces(policy) || options.preview === true),
  };
}

interface EntryResult {
  findings: Finding[];
  /** It could not be read or rendered. */
  faulty?: boolean;
  /** A piece of it is blank, perhaps by mistake, so its silence about an object means nothing. */
  blank?: boolean;
  /** It held when it was judged, and did not once all had been. */
  unsettled?: boolean;
}

function earlierRows(
  { status }: ConfigurationPolicy,
  { remembered = [] }: EvaluationOptions,
): RelatedObject[] {
  return [...remembered, ...(status?.relatedObjects ?? [])];
}

async function run(pass: Pass): Promise<Evaluation> {
  let results: EntryResult[];
  try {
    results = await evaluateEntries(pass);
  } catch (error) {
    return {
      outcome: 'interrupted',
      error: error instanceof Error ? error : new Error(String(error)),
      relatedObjects: unite([...(pass.policy.status?.relatedObjects ?? []), ...pass.ownership.created]),
      precedents: pass.precedents.next({ complete: false }),
      writes: pass.enforcer?.writes ?? [],
    };
  }
  return conclude(pass, results);
}

async function evaluateEntries(pass: Pass): Promise<EntryResult[]> {
  const { policy, renderer } = pass;
  let entries: Entry[] | undefined;
  try {
    entries = await readEntries(policy, renderer);
  } catch (error) {
    return [faultResult(error)];
  }
  if (!entries?.length) {
    const text = `${policy.metadata.name} contains no object templates to check, and thus has no violations`;
    return [{ findings: [{ outcome: notification('No object templates', text) }], blank: !entries }];
  }
  const results: EntryResult[] = [];
  for (const entry of entries) results.push(await evaluateEntry(pass, entry).catch(faultResult));
  return pass.enforcer?.writes.length && results.every(holds) ? confirm(pass, entries, results) : results;
}

/** Compliant means all entries at once, and a write may have been undone while the later ones were made. */
async function confirm(pass: Pass, entries: Entry[], results: EntryResult[]): Promise<EntryResult[]> {
  pass.judge.startConfirming();
  pass.renderer.startReplaying();
  const confirmed = [...results];
  for (const entry of entries) {
    const result = await evaluateEntry(pass, entry).catch(faultResult);
    if (!holds(result)) confirmed[entry.index] = { ...result, unsettled: true };
  }
  return confirmed;
}

function holds({ findings }: EntryResult): boolean {
  return findings.every(({ outcome }) => outcome.compliant);
}

async function evaluateEntry(pass: Pass, entry: Entry): Promise<EntryResult> {
  const found = await findTargets(pass.policy, entry, pass.reader, pass.renderer);
  if ('outcome' in found) return { findings: [found] };
  for (const target of found.targets) pass.options.onDemand?.(target);
  const findings = await pass.judge.judge(found.scope, found.targets);

  // A name that came out empty turns the entry into a search, whose matches the policy never meant to own.
  const hasName = field(entry.definition.metadata, 'name') !== undefined;
  const blank = hasName && found.targets.some(({ name }) => !name);
  const disowned = (finding: Finding): Finding =>
    finding.live && pass.ownership.owns(finding.live) ? finding : { ...finding, live: undefined };
  return { findings: blank ? findings.map(disowned) : findings, blank };
}

/** Turns the policy's own faults, and reads that it may not make, into a violation. The rest is transient. */
function faultResult(error: unknown): EntryResult {
  if (!(error instanceof PolicyFault) && !isRefusal(error)) throw error;
  const reason = error instanceof PolicyFault ? error.reason : 'K8s error';
  return { findings: [{ outcome: violation(reason, error.message) }], faulty: true };
}

function conclude(
  { policy, options, renderer, ownership, precedents, judge, enforcer }: Pass,
  results: EntryResult[],
): Evaluated {
  const entries = results.map(({ findings }) => findings);
  const findings = entries.flat();
  const cannotBeApplied =
    results.some(({ faulty }) => faulty) ||
    (enforcer !== undefined && findings.some(({ refused }) => refused));
  // After a refused write, an object's successor may be missing, so the old one has to stay too.
  const pruningSuspended = cannotBeApplied || judge.heldBack || results.some(({ blank }) => blank);

  const rows = rowsOf(findings, ownership);
  const named = new Set(rows.map(({ object }) => objectKey(object)));
  const unnamed = (earlier: RelatedObject[]): RelatedObject[] =>
    unite(earlier).filter(({ object }) => !named.has(objectKey(object)));
  const kept = pruningSuspended
    ? unnamed([...(policy.status?.relatedObjects ?? []), ...ownership.created])
    : [];

  const writes = enforcer?.writes ?? [];
  const relatedObjects = unite([...kept, ...rows]);
  const { status, messages } = report({
    policy,
    entries,
    relatedObjects,
    wrote: writes.length > 0,
    now: options.now(),
  });
  return {
    outcome: 'evaluated',
    compliant: status.compliant,
    messages,
    status,
    cannotBeApplied,
    pruningSuspended,
    dropped: pruningSuspended ? [] : unnamed(earlierRows(policy, options)),
    writes,
    unsettled: results.some(({ unsettled }) => unsettled),
    precedents: precedents.next({ complete: !pruningSuspended }),
    handledSecrets: renderer.handledSecrets,
    loggedDiffs: findings.flatMap(({ loggedDiff }) => loggedDiff ?? []),
    differences: new Map(
      findings.flatMap(({ subject, fields }) => (subject && fields ? [[keyOf(subject), fields]] : [])),
    ),
  };
}
