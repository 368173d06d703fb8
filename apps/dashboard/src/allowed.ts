import type { Rights, Scope } from '#steering/rest';

const NOWHERE: Scope = { everywhere: false, namespaces: [] };

export const NO_RIGHTS: Rights = {
  listClusters: false,
  openRollouts: NOWHERE,
  openRolloutsByName: [],
  listAudit: NOWHERE,
  listStrategies: false,
  listFreezes: false,
  createFreezes: false,
  deleteFreezes: false,
  listExceptions: NOWHERE,
  createExceptions: NOWHERE,
  deleteExceptions: NOWHERE,
};

/** With no namespace: whether it holds in any. */
export function holdsIn({ everywhere, namespaces }: Scope, namespace?: string): boolean {
  return everywhere || (namespace ? namespaces.includes(namespace) : namespaces.length > 0);
}

/** One cluster's page is open to whoever may read a rollout that reaches it, which is where its links are. */
export function mayFollow(rights: Rights, href: string): boolean {
  const [path = '', query] = href.split('?');
  const [, page, first, second] = path.split('/').map(decodeURIComponent);
  switch (page) {
    case 'clusters':
      return first !== undefined || rights.listClusters;
    case 'rollouts':
      return holdsIn(rights.openRollouts, first) || rights.openRolloutsByName.includes(`${first}/${second}`);
    case 'audit':
      return holdsIn(rights.listAudit, new URLSearchParams(query).get('namespace') ?? undefined);
    case 'rules':
      return rights.listFreezes || rights.listStrategies || holdsIn(rights.listExceptions);
    default:
      return true;
  }
}
