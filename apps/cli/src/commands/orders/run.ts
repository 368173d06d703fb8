import { KINDS, printable, type PolicyRollout } from '#api';
import { isConflict, isNotFound, KubeError } from '#kube';
import { SteeringError, storeOrder, type Order, type OrderPatch, type OrderStore } from '#steering';
import { connected, type Connection } from '../../connection.js';
import { CliError, EXIT_BAD_INPUT, EXIT_FAILED } from '../../errors.js';
import { formatName, parseName, type Subject } from '../../names.js';
import { print } from '../../output.js';
import type { SteeringOptions } from '../../steering/declare.js';
import { nameOfRollout, noRollout, rolloutRef } from '../../steering/rollouts.js';

export interface OrderOptions extends SteeringOptions {
  rolloutUid?: string;
}

export function run(name: string, order: Order, options: OrderOptions): Promise<void> {
  const subject = parseName(name);
  return connected(options, async (connection) => {
    const signature = { by: await username(connection), at: new Date().toISOString() };
    try {
      const result = await storeOrder(storeFor(connection, subject), order, signature);
      await print(options, result, () => printable(`${formatName(subject)}: ${result.message}`));
    } catch (error) {
      if (isNotFound(error)) throw noRollout(connection, subject);
      throw error instanceof SteeringError ? refusal(error) : error;
    }
  });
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
  };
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

function refusal({ code, message, facts: { governedBy = [] } }: SteeringError): CliError {
  const reworded = governedBy.reduce((text, set) => text.replace(set, nameOfRollout(set)), message);
  return new CliError(reworded, code === 'unknown-group' ? EXIT_BAD_INPUT : EXIT_FAILED);
}
