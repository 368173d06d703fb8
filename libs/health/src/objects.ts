import { groupOf, isRecord, type KubeObject, type LabelSelector } from '#api';

export interface Condition {
  type?: string;
  status?: string;
  reason?: string;
  message?: string;
}

/** What is read of the kinds that make pods. The API server vouches for these types. */
export interface Workload extends KubeObject {
  spec?: {
    replicas?: number;
    paused?: boolean;
    suspend?: boolean;
    selector?: LabelSelector;
    updateStrategy?: { type?: string; rollingUpdate?: { partition?: number } };
  };
  status?: {
    observedGeneration?: number;
    replicas?: number;
    updatedReplicas?: number;
    availableReplicas?: number;
    updateRevision?: string;
    desiredNumberScheduled?: number;
    updatedNumberScheduled?: number;
    numberAvailable?: number;
  };
}

/** A kind in any of its versions, such as `apps/Deployment`. */
export function typeOf({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  return `${groupOf(apiVersion)}/${kind}`;
}

/** A custom resource may hold anything in its status. */
export function statusOf(object: KubeObject): Record<string, unknown> {
  const { status } = object as { status?: unknown };
  return isRecord(status) ? status : {};
}

/** The condition of this type, if it has this status or none is asked for. */
export function conditionOf(
  object: KubeObject,
  type: string,
  status?: 'True' | 'False',
): Condition | undefined {
  const { conditions } = statusOf(object);
  const all = Array.isArray(conditions) ? conditions.filter(isRecord) : [];
  const found = all.find((each) => each.type === type && (!status || String(each.status) === status));
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  return (
    found && { type, status: text(found.status), reason: text(found.reason), message: text(found.message) }
  );
}

export function detailOf({ reason, message }: Condition = {}): string | undefined {
  return [reason, message].filter(Boolean).join(': ') || undefined;
}
