import { groupOf, KINDS, printable, type PolicyRollout } from '#api';
import { isConflict, isNotFound, KubeError } from '#kube';
import {
  SteeringError,
  storeOrder,
  type Order,
  type OrderPatch,
  type OrderResult,
  type OrderStore,
  type RefusalCode,
} from '#steering';
import { hubObjectsFrom, Targeting } from '#targeting';
import { connected, type Connection } from '../../connection.js';
import { CliError, EXIT_BAD_INPUT, EXIT_FAILED } from '../../errors.js';
import { ifAllowed, readPlacingObjects } from '../../live-objects.js';
import { formatName, type Subject } from '../../names.js';
import { print, warn } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { clusterRows, nameOfRollout, noRollout, rolloutRef } from '../../steering/rollouts.js';
import { findAddressees, isSearch, type Addressee, type Choice } from './addressees.js';

export interface OrderOptions extends SteeringOptions, Choice {
  rolloutUid?: string;
  reason?: string;
  dryRun?: boolean;
}

/** An order's result, and the same for a terminal. */
interface Answer {
  result: Pick<OrderResult, 'message'> & { outcome: string };
  text: string;
}

/** Among the rollouts that a search finds, some are bound to lack the group, the cluster or the revision. */
const DOES_NOT_APPLY: readonly RefusalCode[] = [
  'governed-by-set',
  'unknown-group',
  'unknown-cluster',
  'unknown-revision',
];

class Refusal extends CliError {
  readonly doesNotApply: boolean;

  constructor({ code, message, facts: { governedBy = [] } }: SteeringError) {
    const reworded = governedBy.reduce((text, set) => text.replace(set, nameOfRollout(set)), message);
    super(reworded, code.startsWith('unknown-') ? EXIT_BAD_INPUT : EXIT_FAILED);
    this.doesNotApply = DOES_NOT_APPLY.includes(code);
  }
}

export function run(names: string[], order: Order, options: OrderOptions): Promise<void> {
  if (names.length === 0 && !isSearch(options)) {
    // The last word of an approval is taken for the group, so a lone name ends up here too.
    throw new CliError(
      order.order === 'approve'
        ? 'Name the policy and then the group, as in "tranche approve web prod". -l or -A can stand for the policy.'
        : 'Say whom the order is for, with a NAME, -l or -A.',
    );
  }
  const isSingle = names.length === 1 && !isSearch(options);
  if (!isSingle && order.rolloutUID !== undefined)
    throw new CliError('--rollout-uid names one rollout, so it takes one NAME, and no -l or -A.');
  return connected(options, async (connection) => {
    const addressees = await findAddressees(connection, names, options);
    const by = await username(connection);
    const give = (to: Addressee): Promise<Answer> => {
      const there = { ...connection, namespace: to.namespace };
      return (options.dryRun ? rehearse(there, to, order) : giveOrder(there, to, order, by)).catch(
        (error: unknown) => {
          if (isNotFound(error)) throw noRollout(there, to);
          throw error instanceof SteeringError ? new Refusal(error) : error;
        },
      );
    };
    const [only] = addressees;
    if (!isSingle || !only) return giveEach(addressees, give, options);
    const { result, text } = await give(only);
    await print(options, result, () => `${formatName(only)}: ${text}`);
  });
}

/** One that fails does not keep the order from the others. */
async function giveEach(
  addressees: readonly Addressee[],
  give: (to: Addressee) => Promise<Answer>,
  options: OrderOptions,
): Promise<void> {
  const items: object[] = [];
  const lines: string[] = [];
  const errors: Error[] = [];
  for (const to of addressees) {
    const { result, text } = await give(to).catch((error: unknown): Answer => {
      if (!(error instanceof CliError || error instanceof KubeError)) throw error;
      errors.push(error);
      return {
        result: { outcome: 'Refused', message: error.message },
        text: printable(`Not given. ${error.message}`),
      };
    });
    items.push({ namespace: to.namespace, name: formatName(to), ...result });
    lines.push(`${formatName(to)}${options.allNamespaces ? ` in ${to.namespace}` : ''}: ${text}`);
  }
  await print(options, { items }, () => lines.join('\n'));
  const forgives = isSearch(options) && errors.length < items.length;
  const faults = errors.filter((error) => !(forgives && error instanceof Refusal && error.doesNotApply));
  if (faults.length === 0) return;
  const codes = faults.map((error) => (error instanceof CliError ? error.exitCode : EXIT_BAD_INPUT));
  throw new CliError(`${errors.length} of ${items.length} did not take the order.`, Math.max(...codes));
}

async function giveOrder(
  connection: Connection,
  subject: Subject,
  order: Order,
  by: string,
): Promise<Answer> {
  if (order.order === 'expedite') await requireExpedite(connection, subject, by);
  const result = await storeOrder(storeFor(connection, subject), order, { by, at: new Date().toISOString() });
  return { result, text: printable(result.message.replace('such as "previous"', 'as in --to previous')) };
}

async function rehearse(connection: Connection, subject: Subject, order: Order): Promise<Answer> {
  const { rehearseRollback, describeEffect } = await import('./dry-run.js');
  const result = await rehearseRollback(connection, subject, order);
  return { result, text: describeEffect(result) };
}

/** The chart's admission policy enforces this. Asking first also serves a hub that runs without it. */
async function requireExpedite(connection: Connection, subject: Subject, user: string): Promise<void> {
  const apiVersion = 'authorization.k8s.io/v1';
  const { apiVersion: version, plural: resource } = KINDS.PolicyRollout;
  const resourceAttributes = {
    verb: 'expedite',
    group: groupOf(version),
    resource,
    ...rolloutRef(connection, subject),
  };
  const review = await connection.client.request<{ status?: { allowed?: boolean } }>({
    method: 'POST',
    path: `/apis/${apiVersion}/selfsubjectaccessreviews`,
    body: { apiVersion, kind: 'SelfSubjectAccessReview', spec: { resourceAttributes } },
  });
  if (!review.status?.allowed)
    throw new CliError(
      `${user} lacks the verb expedite on ${resource} in namespace ${connection.namespace}.`,
    );
}

function storeFor(connection: Connection, subject: Subject): OrderStore {
  const patch = (body: Partial<OrderPatch>): Promise<PolicyRollout> =>
    connection.client.patch<PolicyRollout>(KINDS.PolicyRollout, rolloutRef(connection, subject), body);
  return {
    // Giving an order takes only `patch`, and an empty patch answers with the object unchanged.
    read: () => patch({}),
    write: (body) =>
      patch(body).then(
        () => true,
        (error: unknown) => {
          if (isConflict(error)) return false;
          throw error;
        },
      ),
    clusters: () => clustersOf(connection, subject),
  };
}

async function clustersOf(connection: Connection, subject: Subject): Promise<Set<string> | undefined> {
  const { namespace, name } = rolloutRef(connection, subject);
  const objects = await ifAllowed(readPlacingObjects(connection.client, namespace));
  if (objects === undefined)
    warn('you may not read the placements, so the names of the clusters are not checked');
  const targeting = objects && new Targeting(hubObjectsFrom(objects), namespace);
  const members = targeting?.rollout(name)?.members;
  if (members === undefined) return undefined;
  // A staged removal waits for clusters that no placement names any more.
  const rows = members.flatMap(({ root }) => clusterRows(root).map(({ clustername }) => clustername));
  return new Set([
    ...members.flatMap(({ reach }) => [...reach.clusters.keys(), ...reach.offline.keys()]),
    ...rows,
  ]);
}

async function username({ client, userEntry }: Connection): Promise<string> {
  const apiVersion = 'authentication.k8s.io/v1';
  try {
    const review = await client.request<{ status?: { userInfo?: { username?: string } } }>({
      method: 'POST',
      path: `/apis/${apiVersion}/selfsubjectreviews`,
      body: { apiVersion, kind: 'SelfSubjectReview' },
    });
    return review.status?.userInfo?.username ?? userEntry;
  } catch (error) {
    // Kubernetes before 1.28 cannot say who is asking.
    if (error instanceof KubeError && [403, 404].includes(error.status)) return userEntry;
    throw error;
  }
}
