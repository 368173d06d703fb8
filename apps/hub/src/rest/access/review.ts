import type { KubeObject, Resource } from '#api';
import type { KubeClient } from '#kube';

const TIMEOUT_MS = 10_000;

/** Asks the API server for a TokenReview or a SubjectAccessReview, and gives its status. */
export async function review<Status>(client: KubeClient, resource: Resource, spec: object): Promise<Status> {
  const question = { apiVersion: resource.apiVersion, kind: resource.kind, metadata: { name: '' }, spec };
  const answer: KubeObject = await client.create(resource, question, { timeoutMs: TIMEOUT_MS });
  return (answer as KubeObject & { status: Status }).status;
}
