import request from 'supertest';
import { groupOf, KINDS, type KubeObject, type Resource } from '#api';
import { object, unique } from './builders.js';
import { eventually } from './polling.js';
import type { World } from './world.js';

export interface Grant {
  verbs: string[];
  /** PolicyRollouts by default. */
  on?: Resource[];
  /** Everywhere by default. */
  namespace?: string;
  resourceNames?: string[];
}

/** Gives a user rights by RBAC, and resolves once they hold. The function that it gives takes them back. */
export async function grant(world: World, user: string, rights: Grant): Promise<() => Promise<unknown>> {
  const { verbs, on = [KINDS.PolicyRollout], namespace, resourceNames } = rights;
  const name = unique('grant');
  const bindingKind = namespace ? KINDS.RoleBinding : KINDS.ClusterRoleBinding;
  const rules = on.map(({ apiVersion, plural }) => ({
    apiGroups: [groupOf(apiVersion)],
    resources: [plural],
    verbs,
    resourceNames,
  }));
  await world.apply(
    object(KINDS.ClusterRole, name, { rules }),
    object(bindingKind, namespace ? `${namespace}/${name}` : name, {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name },
      subjects: [{ apiGroup: 'rbac.authorization.k8s.io', kind: 'User', name: user }],
    }),
  );
  const [{ apiGroups, resources }] = rules;
  const resourceAttributes = {
    namespace,
    verb: verbs[0],
    group: apiGroups[0],
    resource: resources[0],
    name: resourceNames?.[0],
  };
  await eventually(async () => {
    const question = object(KINDS.SubjectAccessReview, '', { spec: { user, resourceAttributes } });
    const answer: KubeObject & { status?: { allowed: boolean } } = await world.client.create(
      KINDS.SubjectAccessReview,
      question,
    );
    return answer.status?.allowed === true;
  });
  return () => world.client.delete(bindingKind, { namespace, name });
}

/** The hub's REST API as the holder of a token. Paths start after `/api/v1`. */
export function restAs(world: World, token?: string) {
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  const call = (method: 'get' | 'post' | 'put' | 'delete', path: string) => {
    const sending = request(world.hub.url)[method](`/api/v1${path}`).set(headers);
    return world.hub.ca ? sending.ca(world.hub.ca) : sending;
  };
  return {
    get: (path: string) => call('get', path),
    post: (path: string, body?: object | string) => call('post', path).send(body),
    put: (path: string, body?: object) => call('put', path).send(body),
    delete: (path: string) => call('delete', path),
    follow: (path: string) => follow(`${world.hub.url}/api/v1${path}`, headers),
  };
}

/** Collects a stream's events as they come. `ended` resolves when the hub ends it. */
async function follow(url: string, headers: Record<string, string>) {
  const closing = new AbortController();
  const response = await fetch(url, { headers, signal: closing.signal });
  const events: { event: string; data: ReturnType<typeof JSON.parse> }[] = [];
  const read = async () => {
    let unread = '';
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
      const blocks = (unread + text).split('\n\n');
      unread = blocks.pop() ?? '';
      for (const block of blocks) {
        const [, event = '', data = ''] = /^event: (.*)\ndata: (.*)$/s.exec(block) ?? [];
        events.push({ event, data: JSON.parse(data) });
      }
    }
  };
  const ended = read().catch((error) => {
    if (!closing.signal.aborted) throw error;
  });
  return { status: response.status, events, ended, close: () => closing.abort() };
}
