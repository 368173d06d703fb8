import type { ConfigurationPolicy } from '#api';
import { field } from './comparison/values.js';
import { Enforcer } from './enforcement.js';
import { readEntries, type Entry } from './entries.js';
import type { Evaluated, Evaluation, EvaluationOptions } from './evaluation.js';
import { notification, PolicyFault, violation, type Finding } from './findings.js';
import { judge } from './judgement.js';
import { isRefusal, type ClusterPort, type ClusterReader } from './port.js';
import { objectKey } from './pruning.js';
import { Renderer } from './rendering.js';
import { Ownership, rowsOf, unite } from './report/related.js';
import { report } from './report/report.js';
import type { RelatedObject } from './status.js';
import { findTargets } from './targets/find.js';

/** Evaluates a ConfigurationPolicy, and enforces it if its `remediationAction` says so. It never prunes. */
export function evaluate(
  policy: ConfigurationPolicy,
  port: ClusterPort,
  options: EvaluationOptions,
): Promise<Evaluation> {
  if (policy.spec.remediationAction?.toLowerCase() !== 'enforce') return inspect(policy, port, options);
  const ownership = new Ownership(earlierRows(policy, options));
  return run({
    policy,
    reader: port,
    options,
    ownership,
    enforcer: new Enforcer(port, ownership, options.sleep),
  });
}

/** Evaluates a ConfigurationPolicy as inform, whatever it says. */
export function inspect(
  policy: ConfigurationPolicy,
  reader: ClusterReader,
  options: EvaluationOptions,
): Promise<Evaluation> {
  return run({ policy, reader, options, ownership: new Ownership(earlierRows(policy, options)) });
}

interface Pass {
  policy: ConfigurationPolicy;
  reader: ClusterReader;
  options: EvaluationOptions;
  ownership: Ownership;
  enforcer?: Enforcer;
}

interface EntryResult {
  findings: Finding[];
  /** It could not be read or rendered. */
  faulty?: boolean;
  /** A piece of it is blank, perhaps by mistake, so its silence about an object means nothing. */
  blank?: boolean;
}

function earlierRows(
  { status }: ConfigurationPolicy,
  { remembered = [] }: EvaluationOptions,
): RelatedObject[] {
  return [...remembered, ...(status?.relatedObjects ?? [])];
}

async function run(pass: Pass): Promise<Evaluation> {
  const renderer = new Renderer(pass.policy, pass.reader, pass.options);
  let results: EntryResult[];
  try {
    results = await evaluateEntries(pass, renderer);
  } catch (error) {
    return {
      outcome: 'interrupted',
      error: error instanceof Error ? error : new Error(String(error)),
      relatedObjects: unite([...(pass.policy.status?.relatedObjects ?? []), ...pass.ownership.created]),
      writes: pass.enforcer?.writes ?? [],
    };
  }
  return { ...conclude(pass, results), handledSecrets: renderer.handledSecrets };
}

async function evaluateEntries(pass: Pass, renderer: Renderer): Promise<EntryResult[]> {
  const { policy } = pass;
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
  for (const entry of entries) results.push(await evaluateEntry(pass, entry, renderer).catch(faultResult));
  return results;
}

async function evaluateEntry(pass: Pass, entry: Entry, renderer: Renderer): Promise<EntryResult> {
  const found = await findTargets(pass.policy, entry, pass.reader, renderer);
  if ('outcome' in found) return { findings: [found] };
  const findings = await judge(found.scope, found.targets, pass.enforcer);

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
  { policy, options, ownership, enforcer }: Pass,
  results: EntryResult[],
): Omit<Evaluated, 'handledSecrets'> {
  const entries = results.map(({ findings }) => findings);
  const findings = entries.flat();
  const cannotBeApplied =
    results.some(({ faulty }) => faulty) ||
    (enforcer !== undefined && findings.some(({ refused }) => refused));
  // After a refused write, an object's successor may be missing, so the old one has to stay too.
  const pruningSuspended = cannotBeApplied || results.some(({ blank }) => blank);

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
    loggedDiffs: findings.flatMap(({ loggedDiff }) => loggedDiff ?? []),
  };
}
