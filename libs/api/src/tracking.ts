import type { ObjectMeta } from './kinds/common.js';
import { ANNOTATIONS } from './names.js';

/** Argo CD's default label, and Helm's. */
const KEYS = new Set(['app.kubernetes.io/instance', 'app.kubernetes.io/managed-by']);

/** Each with its subdomains. */
const DOMAINS = [
  'argocd.argoproj.io',
  'fluxcd.io',
  'helm.sh',
  'applyset.kubernetes.io',
  // kpt and Config Sync
  'config.k8s.io',
  'configmanagement.gke.io',
  'configsync.gke.io',
  'kapp.k14s.io',
  // Rancher Fleet
  'objectset.rio.cattle.io',
  'fleet.cattle.io',
  // OCM's subscriptions
  'apps.open-cluster-management.io',
  'kluctl.io',
  'pipecd.dev',
  'tanka.dev',
];
const IN_DOMAINS = new RegExp(`(^|\\.)(${DOMAINS.join('|').replaceAll('.', '\\.')})/`);

/** These claim nothing, and can keep Argo CD from pruning a replica that it tracks by a label of another name. */
const PROTECTIVE = new Set([ANNOTATIONS.argoCompareOptions, 'argocd.argoproj.io/sync-options']);

/** Whether a deployment tool takes an object with this label or annotation for its own, and so may prune it. */
export function isTrackingKey(key: string): boolean {
  return KEYS.has(key) || (!PROTECTIVE.has(key) && IN_DOMAINS.test(key));
}

export function isTracked({ labels = {}, annotations = {} }: ObjectMeta): boolean {
  return Object.keys(labels).some(isTrackingKey) || Object.keys(annotations).some(isTrackingKey);
}
