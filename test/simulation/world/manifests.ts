// What the user of a simulated hub writes. Every revision carries a mark, by which the oracle knows it anywhere.
import { deploymentOf } from '#agent/stand-ins';
import { KINDS, TAINTS } from '#api';
import { mustHave, object, placement, policy } from '../../support/builders.js';
import { GROUPS, type ClusterSetup, type Setup } from '../setup.js';
import { BROKEN_IMAGE } from './workloads.js';

export const NAMESPACE = 'team';
export const CONSTRAINT_TEMPLATE = {
  apiVersion: 'templates.gatekeeper.sh/v1',
  kind: 'ConstraintTemplate',
  plural: 'constrainttemplates',
  namespaced: false,
};
/** The ConfigMap that one policy may hand to the other. */
export const PARCEL = 'parcel';
export const HEALTH = 'health';

/** One spec of one policy. No two specs share a name. */
export interface Version {
  name: string;
  policy: string;
  enforces: boolean;
  prunes: boolean;
  hasParcel: boolean;
  /** It can never succeed, in this way. */
  flaw?: 'NonCompliant' | 'Failed' | 'Broken';
}

export function onCluster(name: string, data?: object) {
  return object(KINDS.ConfigMap, `apps/${name}`, { data });
}

/** A key that only this version names. */
export function traceOf(version: string): string {
  return `from-${version}`;
}

export function rootOf(setup: Setup, version: Version, spec: object) {
  const { policy: name, enforces } = version;
  const dependencies =
    setup.depends && name === 'web'
      ? [{ apiVersion: KINDS.Policy.apiVersion, kind: 'Policy', name: 'db', compliance: 'Compliant' }]
      : undefined;
  return policy(`${NAMESPACE}/${name}`, templatesOf(setup, version), {
    remediationAction: enforces ? 'enforce' : 'inform',
    dependencies,
    ...spec,
  });
}

function templatesOf(setup: Setup, { name: version, policy: name, prunes, hasParcel, flaw }: Version) {
  if (setup.content === 'ConstraintTemplate')
    return [{ objectDefinition: object(CONSTRAINT_TEMPLATE, name, { spec: { mark: version } }) }];
  const input = '{{hub fromConfigMap "" "inputs" .ManagedClusterLabels.reads hub}}';
  const mark = setup.templated ? `${version}/${input}/{{hub .ManagedClusterLabels.own hub}}` : version;
  const objects = [
    onCluster(name, { mark, [traceOf(version)]: 'yes' }),
    setup.workloads && deploymentOf('apps', name, flaw === 'Broken' ? BROKEN_IMAGE : `app:${version}`),
    hasParcel && onCluster(PARCEL, { wanted: 'yes' }),
    // It lands beside the other policy's mark, and so in the context of that one's diffs.
    setup.content === 'secret' &&
      name === 'db' &&
      onCluster('web', { token: '{{ fromSecret "apps" "token" "value" | base64dec }}' }),
    flaw === 'Failed' && { apiVersion: 'example.com/v1', kind: 'Unserved', metadata: { name } },
  ].filter(Boolean);
  const asked = [setup.probed && onCluster(HEALTH), flaw === 'NonCompliant' && onCluster('absent')].filter(
    Boolean,
  );
  const isRenamed = setup.renames && Number(/\d+/.exec(version)) % 2 === 0;
  const main = mustHave(isRenamed ? `${name}-renamed` : name, objects, {
    pruneObjectBehavior: prunes ? 'DeleteAll' : undefined,
  });
  // A ConfigMap's diff is hidden unless it is asked for.
  if (setup.content === 'secret')
    for (const entry of main.objectDefinition.spec['object-templates']) entry.recordDiff = 'InStatus';
  return [
    main,
    ...(asked.length > 0 ? [mustHave(`${name}-probe`, asked, { remediationAction: 'InformOnly' })] : []),
  ];
}

export function inputsOf(data: Record<string, string>) {
  return object(KINDS.ConfigMap, `${NAMESPACE}/inputs`, { data });
}

export function placementOf({ tolerates }: Setup, fleets: string[]) {
  const matchExpressions = [{ key: 'fleet', operator: 'In', values: fleets }];
  return placement(`${NAMESPACE}/fleet`, GROUPS, {
    predicates: [{ requiredClusterSelector: { labelSelector: { matchExpressions } } }],
    tolerations: tolerates ? [{ key: TAINTS.unreachable, operator: 'Exists' }] : undefined,
  });
}

export function labelsOf({ name, group, fleet }: ClusterSetup): Record<string, string> {
  return { name, environment: group, reads: group, own: 'o0', fleet };
}

export function managedCluster(
  name: string,
  labels: Record<string, string>,
  reachable: boolean,
  usesGateway = false,
) {
  const taint = { key: TAINTS.unreachable, effect: 'NoSelect', timeAdded: '2026-03-02T10:00:00Z' };
  return object(KINDS.ManagedCluster, name, {
    metadata: { labels, annotations: usesGateway ? { 'tranche.dev/transport': 'gateway' } : undefined },
    spec: { hubAcceptsClient: true, taints: reachable ? undefined : [taint] },
  });
}

export const SET_BINDING = object(KINDS.ManagedClusterSetBinding, `${NAMESPACE}/global`, {
  spec: { clusterSet: 'global' },
});

export const BINDING_CRD = object(
  KINDS.CustomResourceDefinition,
  'placementbindings.policy.open-cluster-management.io',
);

export const CONSTRAINT_TEMPLATE_CRD = object(
  KINDS.CustomResourceDefinition,
  'constrainttemplates.templates.gatekeeper.sh',
  {
    spec: {
      group: 'templates.gatekeeper.sh',
      scope: 'Cluster',
      names: { kind: CONSTRAINT_TEMPLATE.kind, plural: CONSTRAINT_TEMPLATE.plural },
      versions: [{ name: 'v1' }],
    },
  },
);
