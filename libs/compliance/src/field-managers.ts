import { isRecord, parseJson, sameJson } from '#api';
import { field, type FieldPath, type Fields } from './comparison/fields.js';

/** An item of `metadata.managedFields`. */
export interface ManagedFields {
  manager?: string;
  subresource?: string;
  /** A tree of what it set: `f:name` is a field, `k:{"port":80}` and `v:"a"` are items, and `.` is the parent. */
  fieldsV1?: unknown;
}

/** The field manager of every policy. */
export const OWN_MANAGER = 'tranche';

/** What these set is the cluster's own doing, as is what admission sets, which has no manager at all. */
const CONTROL_PLANE = new Set(['kube-controller-manager', 'kube-scheduler', 'kubelet']);

/** The managers that set something which differs between the two versions of an object. */
export function managersOfChange(all: ManagedFields[], live: unknown, changed: unknown): string[] {
  const owns = (tree: unknown, peers: unknown[], before: unknown, after: unknown): boolean => {
    const branches = branchesOf(tree);
    if (branches.length > 0) {
      return branches.some(([step, branch]) => {
        const below = peers.flatMap((peer) => field(peer, step) ?? []);
        return owns(branch, below, follow(before, step), follow(after, step));
      });
    }
    // Whoever made a map keeps it after others have taken over all its keys, and has no part in their values.
    const isShell = peers.some((peer) => branchesOf(peer).length > 0);
    return isShell ? (before === undefined) !== (after === undefined) : !sameJson(before, after);
  };
  const writers = all.filter(({ subresource }) => subresource !== 'status');
  const trees = writers.map(({ fieldsV1 }) => fieldsV1);
  return [
    ...new Set(
      writers.flatMap(({ manager, fieldsV1 }) =>
        manager && owns(fieldsV1, trees, live, changed) ? manager : [],
      ),
    ),
  ];
}

/**
 * `wanted`, with what the server or a controller filled in at or below these paths. That is whatever no client
 * has set, so an object with no record of its managers has nothing of the kind.
 */
export function withFilledIn<T>(wanted: T, live: T, all: ManagedFields[], paths: FieldPath[]): T {
  const trees = all.filter(({ manager = '' }) => !CONTROL_PLANE.has(manager)).map(({ fieldsV1 }) => fieldsV1);
  return trees.length === 0 ? wanted : (restore(wanted, live, trees, paths) as T);
}

function restore(wanted: unknown, live: unknown, trees: unknown[], paths: FieldPath[]): unknown {
  if (live == null || paths.length === 0) return wanted;
  if (wanted === undefined && trees.length === 0) return live;
  // A tree that ends here stands for the whole value.
  if (trees.length > 0 && trees.every((tree) => branchesOf(tree).length === 0)) return wanted;
  if (Array.isArray(live)) {
    return Array.isArray(wanted ?? []) ? restoreItems(wanted as unknown[] | undefined, live, trees) : wanted;
  }
  if (!isRecord(live) || !isRecord(wanted ?? {})) return wanted;
  const restored = Object.keys(live).flatMap((key) => {
    const below = paths.filter(([step = key]) => step === key).map((path) => path.slice(1));
    const branches = trees.flatMap((tree) => field(tree, `f:${key}`) ?? []);
    const value = restore(field(wanted, key), live[key], branches, below);
    return value === undefined ? [] : [[key, value] as const];
  });
  return restored.length === 0 ? wanted : { ...(wanted as Fields), ...Object.fromEntries(restored) };
}

function restoreItems(wanted: unknown[] | undefined, live: unknown[], trees: unknown[]): unknown {
  const branches = trees.flatMap(branchesOf);
  const stepsTo = (item: unknown): [string, unknown][] =>
    branches.filter(([step]) => follow(live, step) === item);
  const isWanted = (item: unknown): boolean =>
    wanted?.some((ours) => sameJson(field(ours, 'name') ?? ours, field(item, 'name') ?? item)) ?? false;
  const ours = (wanted ?? []).map((item) => {
    const own = branches.filter(([step]) => follow([item], step) !== undefined);
    const partner = own[0] && follow(live, own[0][0]);
    return restore(
      item,
      partner,
      own.map(([, branch]) => branch),
      [[]],
    );
  });
  const filledIn = live.filter((item) => stepsTo(item).length === 0 && !isWanted(item));
  return wanted || filledIn.length > 0 ? [...ours, ...filledIn] : undefined;
}

function branchesOf(tree: unknown): [string, unknown][] {
  return isRecord(tree) ? Object.entries(tree).filter(([step]) => step !== '.') : [];
}

function follow(value: unknown, step: string): unknown {
  if (step.startsWith('f:')) return field(value, step.slice(2));
  if (!Array.isArray(value)) return undefined;
  const key = parseJson(step.slice(2));
  const hasKey = (item: unknown): boolean =>
    step.startsWith('k:') && isRecord(key)
      ? Object.entries(key).every(([name, text]) => sameJson(field(item, name), text))
      : sameJson(item, key);
  return value.find(hasKey);
}
