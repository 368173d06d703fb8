import type { KubeObject, Resource } from '#api';
import type { Schema } from './comparison/schema.js';
import type { ManagedFields } from './field-managers.js';

/**
 * All that an inform evaluation is given: nothing here can change a cluster.
 *
 * A method throws a `Refusal` when the server has answered no. Any other error means that the answer
 * is unknown, and ends the evaluation with no verdict. Returned objects are never mutated.
 */
export interface ClusterReader {
  /** Undefined when the cluster does not serve the kind. */
  resolve(apiVersion: string, kind: string): Promise<Resource | undefined>;
  /** Undefined when the cluster publishes none for the kind. */
  schemaOf(resource: Resource): Promise<Schema | undefined>;
  /** `fresh` asks to bypass any cache, after a sign that it is behind. */
  get(
    resource: Resource,
    name: string,
    namespace?: string,
    options?: { fresh?: boolean },
  ): Promise<KubeObject | undefined>;
  /** With no namespace, lists them all. `labelSelector` only saves traffic: a reader may give more than it selects. */
  list(resource: Resource, namespace?: string, options?: { labelSelector?: string }): Promise<KubeObject[]>;
  /** Who set each of the object's fields, as of now. No other method returns that. */
  managedFields(resource: Resource, object: KubeObject): Promise<ManagedFields[]>;
  /** What the server would store for this PUT, under strict field validation. */
  dryRunUpdate(resource: Resource, object: KubeObject): Promise<KubeObject>;
}

export interface ClusterPort extends ClusterReader {
  create(resource: Resource, object: KubeObject, options?: { dryRun?: boolean }): Promise<KubeObject>;
  update(resource: Resource, object: KubeObject): Promise<KubeObject>;
  /** Deletes only the object that has this one's UID. */
  delete(resource: Resource, object: KubeObject): Promise<void>;
}

export type RefusalReason =
  'AlreadyExists' | 'BadRequest' | 'Conflict' | 'Forbidden' | 'Invalid' | 'NotFound';

/** The API server's considered no: the same request would get the same answer. */
export class Refusal extends Error {
  constructor(
    readonly reason: RefusalReason,
    message: string,
    /** For `Invalid`: each field that is at fault. */
    readonly causes: { field: string; message: string }[] = [],
  ) {
    super(message);
  }
}

const REASON_BY_STATUS: Partial<Record<number, RefusalReason>> = {
  400: 'BadRequest',
  403: 'Forbidden',
  404: 'NotFound',
  405: 'Forbidden',
  409: 'Conflict',
  413: 'BadRequest',
  415: 'BadRequest',
  422: 'Invalid',
};

interface FailedRequest {
  status: number;
  reason?: string;
  message: string;
  details?: { causes?: { field?: string; message?: string }[] };
}

/** The refusal that an API server's reply stands for, or undefined if the failure may pass. */
export function refusalFor({ status, reason, message, details }: FailedRequest): Refusal | undefined {
  const refusal = reason === 'AlreadyExists' ? reason : REASON_BY_STATUS[status];
  const causes = details?.causes?.flatMap(({ field, message = '' }) => (field ? { field, message } : []));
  return refusal && new Refusal(refusal, message, causes);
}

export function isRefusal(error: unknown, ...reasons: RefusalReason[]): error is Refusal {
  return error instanceof Refusal && (reasons.length === 0 || reasons.includes(error.reason));
}
