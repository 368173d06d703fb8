import { isKind, KINDS, type KubeObject } from '#api';
import { plural } from '#planner';
import type { HubObjects, RolloutContent } from '#targeting';
import { connected, type Connection } from '../../connection.js';
import { LocalCopies } from '../../copies.js';
import { CliError, EXIT_FAILED } from '../../errors.js';
import { identityOf, withDecisions } from '../../file-objects.js';
import { print } from '../../output.js';
import { readFiles } from './files.js';
import { isError } from './findings.js';
import { overHub, readHub, type LiveHub } from './live-hub.js';
import { asMarkdown } from './markdown.js';
import type { PlanOptions } from './options.js';
import { outline } from './outline.js';
import { rehearse } from './rehearsal.js';
import { compare, findingsOf, refuseBadStrategies, type PlannedRollout, type Report } from './report.js';
import type { Mishaps } from './stand-in-agents.js';
import { describeReport } from './summary.js';
import { treeOf, type Tree } from './tree.js';

/** The kinds by which files have a say in a namespace's rollouts. */
const POLICY_KINDS = [
  KINDS.Policy,
  KINDS.PolicySet,
  KINDS.PolicyOverride,
  KINDS.PolicyException,
  KINDS.PlacementBinding,
  KINDS.Placement,
  KINDS.PlacementRule,
];

export async function run(options: PlanOptions): Promise<void> {
  const startMs = options.start ? Date.parse(options.start) : Math.floor(Date.now() / 1000) * 1000;
  if (Number.isNaN(startMs)) {
    throw new CliError(`--start: "${options.start}" is not a time; write it like 2026-03-02T10:00:00Z`);
  }
  const hasHub = Boolean(options.kubeconfig ?? options.context);
  if (!options.filename && !options.kustomize && (!hasHub || options.base))
    throw new CliError(
      `give files with -f or -k${options.base ? ' to compare with --base' : ', or a hub with --kubeconfig'}`,
    );
  const report = hasHub
    ? await connected(options, (connection) => plan(options, startMs, connection))
    : await plan(options, startMs);

  const { output, details = false, strict } = options;
  if (output === 'markdown') await print({}, report, () => asMarkdown(report));
  else await print({ output }, report, () => describeReport(report, details));
  const errors = findingsOf(report).filter(isError).length;
  if (strict && errors > 0) throw new CliError(`the plan has ${plural(errors, 'error')}`, EXIT_FAILED);
}

async function plan(options: PlanOptions, startMs: number, connection?: Connection): Promise<Report> {
  const { head, base } = await readFiles(options, connection?.namespace ?? options.namespace);
  const hub =
    connection && (await readHub(connection.client, namespacesOf([...head, ...(base ?? [])], connection)));
  const tree = await grow(head, base, hub, startMs);
  const asked = askedFor(tree, head);
  const before = base && (await grow(base, head, hub, startMs));
  if (asked.size === 0 && !before?.rollouts.size) {
    throw new CliError(
      connection && head.length === 0
        ? `namespace ${connection.namespace} holds no Policy; choose another with -n`
        : 'the files hold no Policy, and no PolicySet with a strategy',
    );
  }
  refuseBadStrategies(asked.values());
  const setting = { objects: tree.desired.objects, startMs, thorough: options.strict === true };
  const warnings = hub?.gaps ?? [];
  if (before) return { ...(await compare(before, tree, asked, setting)), warnings };

  const mishaps = mishapsOf(options, setting.objects);
  const played = mishaps && (await rehearse(tree.store, tree.copies, asked, mishaps));
  const rollouts: PlannedRollout[] = [];
  for (const [key, content] of asked)
    rollouts.push({ ...(await outline(content, setting)), ...played?.get(key) });
  return { rollouts, warnings };
}

/** @param others The other side, in a comparison. */
function grow(
  files: KubeObject[],
  others: KubeObject[] | undefined,
  hub: LiveHub | undefined,
  startMs: number,
): Promise<Tree> {
  // A root's UID goes into its revisions, and only one side may have been saved from a hub.
  const own = others ? files.map(withoutPolicyUID) : files;
  const input = hub
    ? overHub(hub, own, others ?? [], startMs)
    : { objects: withDecisions(own, startMs), copies: LocalCopies.fromFiles(own) };
  return treeOf(input, startMs);
}

function withoutPolicyUID(object: KubeObject): KubeObject {
  const { uid, ...metadata } = object.metadata;
  return isKind(object, KINDS.Policy) ? { ...object, metadata } : object;
}

function namespacesOf(files: readonly KubeObject[], { namespace }: Connection): string[] {
  const named = files
    .filter((object) => POLICY_KINDS.some((kind) => isKind(object, kind)))
    .flatMap(({ metadata }) => metadata.namespace ?? []);
  return named.length > 0 ? [...new Set(named)] : [namespace];
}

/** The rollouts of the files' policies and sets. If they hold none, those of the hub's. */
function askedFor({ rollouts }: Tree, files: readonly KubeObject[]): Map<string, RolloutContent> {
  const written = new Set(files.map(identityOf));
  const own = [...rollouts].filter(([, { rollout }]) =>
    [rollout.owner, ...rollout.members.map(({ root }) => root)].some((owner) =>
      written.has(identityOf(owner)),
    ),
  );
  return own.length > 0 ? new Map(own) : rollouts;
}

function mishapsOf({ fail = [], offline = [], timeline }: PlanOptions, hub: HubObjects): Mishaps | undefined {
  const known = (flag: string, values: string[]): Set<string> => {
    const names = values.flatMap((value) => value.split(','));
    const unknown = names.find((name) => !hub.cluster(name));
    if (unknown !== undefined) throw new CliError(`${flag}: there is no ManagedCluster "${unknown}"`);
    return new Set(names);
  };
  const mishaps = { failing: known('--fail', fail), offline: known('--offline', offline) };
  return timeline || fail.length + offline.length > 0 ? mishaps : undefined;
}
