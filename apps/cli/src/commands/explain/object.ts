import { directCluster } from '#agent';
import {
  isKind,
  isWaiting,
  KINDS,
  LABELS,
  parseReplicaName,
  stringifyJson,
  type ConfigurationPolicy,
  type OperatorPolicy,
  type Policy,
} from '#api';
import { contestedFields, demandsOn, objectKey, settingsOf, type Demand, type ObjectName } from '#compliance';
import { Discovery, type KubeClient } from '#kube';
import { objectLabel } from '#steering';
import { paint } from '../../colour.js';
import type { Connection } from '../../connection.js';
import { CliError } from '../../errors.js';
import { ifAllowed, noneIfNotServed } from '../../live-objects.js';
import { statusCell, table, type Cell } from '../../table.js';

type Template = ConfigurationPolicy | OperatorPolicy;

/** One template that covers the object. */
interface Manager {
  /** The root policy on the hub, as namespace/name. Absent for one that was applied by hand. */
  policy?: string;
  template: string;
  remediation: 'inform' | 'enforce';
  /** It is held at inform until this cluster's turn in a rollout. */
  waiting: boolean;
  compliant?: string;
  reason?: string;
  createdByPolicy: boolean;
  complianceTypes: string[];
  settings: { field: string; value: unknown }[];
  /** Why some of its settings are not shown. */
  faults: string[];
}

export interface ObjectExplanation {
  object: { apiVersion: string; kind: string; namespace?: string; name: string };
  exists: boolean;
  managed: boolean;
  policies: Manager[];
  conflicts: { between: [string, string]; fields: string[]; bothEnforce: boolean }[];
}

/** Needs only the managed cluster, where the agent keeps each template with the objects that it covers. */
export async function explainObject(
  { client, namespace }: Connection,
  type: string,
  name: string,
): Promise<ObjectExplanation> {
  const discovery = new Discovery(client);
  const resource = await discovery.find(type);
  if (resource === undefined)
    throw new CliError(`This cluster serves no type "${type}". See "kubectl api-resources".`);
  const target = { resource, name, namespace: resource.namespaced ? namespace : undefined };
  const object = { apiVersion: resource.apiVersion, kind: resource.kind, namespace: target.namespace, name };
  const key = objectKey({ ...object, uid: '' });
  const [live, configurations, operators = []] = await Promise.all([
    client.get(resource, target, { metadataOnly: true }),
    client.list<ConfigurationPolicy>(KINDS.ConfigurationPolicy),
    ifAllowed(client.list(KINDS.OperatorPolicy).catch(noneIfNotServed)),
  ]);
  const claims = await Promise.all(
    [...configurations, ...(operators as OperatorPolicy[])]
      .filter(({ status }) => status?.relatedObjects?.some((row) => objectKey(row.object) === key))
      .map((template) => claimOf(template, target, key, client)),
  );
  const policies = claims.map(({ manager }) => manager);
  return {
    object,
    exists: live !== undefined,
    managed: policies.length > 0,
    policies,
    conflicts: conflictsAmong(claims),
  };
}

interface Claim {
  manager: Manager;
  demands: Demand[];
}

async function claimOf(
  template: Template,
  target: ObjectName,
  key: string,
  client: KubeClient,
): Promise<Claim> {
  const { metadata, spec, status } = template;
  const name = metadata.labels?.[LABELS.policy] ?? '';
  const root = parseReplicaName(name);
  const replica =
    root && (await ifAllowed(client.get<Policy>(KINDS.Policy, { namespace: metadata.namespace, name })));
  const row = status?.relatedObjects?.find(({ object }) => objectKey(object) === key);
  const { demands, faults } = isOperator(template)
    ? {
        demands: [],
        faults: [`see "kubectl get operatorpolicy ${metadata.name} -n ${metadata.namespace} -o yaml"`],
      }
    : await demandsOn(target, template, directCluster(client));
  const manager: Manager = {
    policy: root && `${root.namespace}/${root.name}`,
    template: metadata.name,
    remediation: spec.remediationAction?.toLowerCase() === 'enforce' ? 'enforce' : 'inform',
    waiting: replica !== undefined && isWaiting(replica),
    compliant: row?.compliant,
    reason: row?.reason,
    createdByPolicy: row?.properties?.createdByPolicy ?? false,
    complianceTypes: isOperator(template)
      ? [template.spec.complianceType]
      : [...new Set(demands.map(({ entry }) => entry.type))],
    settings: demands.flatMap(settingsOf),
    faults,
  };
  return { manager, demands };
}

function isOperator(template: Template): template is OperatorPolicy {
  return isKind(template, KINDS.OperatorPolicy);
}

function conflictsAmong(claims: Claim[]): ObjectExplanation['conflicts'] {
  return claims.flatMap((first, index) =>
    claims.slice(index + 1).flatMap((second) => {
      const contested = first.demands.flatMap((ours) =>
        second.demands.flatMap((theirs) => contestedFields(ours, theirs)),
      );
      if (contested.length === 0) return [];
      const between: [string, string] = [labelOf(first.manager), labelOf(second.manager)];
      const bothEnforce = [first, second].every(({ manager }) => manager.remediation === 'enforce');
      return { between, fields: [...new Set(contested)], bothEnforce };
    }),
  );
}

function labelOf({ policy, template }: Manager): string {
  return policy ? `${policy} (${template})` : template;
}

export function describeObject({ object, exists, policies, conflicts }: ObjectExplanation): string {
  const subject = paint('strong', objectLabel(object)) + (exists ? '' : ', which does not exist,');
  if (policies.length === 0) return `${subject} is managed by no policy.`;
  const managers = policies.map((manager): Cell[] => [
    manager.policy,
    manager.template,
    manager.waiting ? 'inform until its turn' : manager.remediation,
    manager.complianceTypes.join(', ') || undefined,
    statusCell(manager.compliant),
    `${manager.reason ?? ''}${manager.createdByPolicy ? ' (it created the object)' : ''}`,
  ]);
  const settings = policies
    .flatMap((manager) =>
      manager.settings.map(({ field, value }) => [field, stringifyJson(value), labelOf(manager)]),
    )
    .sort(([a = ''], [b = '']) => a.localeCompare(b, 'en'));
  const faults = policies.flatMap((manager) =>
    manager.faults.map((fault) =>
      paint('warning', `Not all settings of ${labelOf(manager)} can be shown: ${fault}`),
    ),
  );
  return [
    `${subject} is managed by:`,
    table(['POLICY', 'TEMPLATE', 'REMEDIATION', 'TYPE', 'STATE', 'REASON'], managers),
    ...(settings.length > 0 ? [table(['FIELD', 'VALUE', 'SET BY'], settings)] : []),
    ...faults,
    ...conflicts.map(({ between, fields, bothEnforce }) => {
      const outcome = bothEnforce
        ? 'Both enforce, so each undoes the other.'
        : 'They cannot both be Compliant.';
      return paint('bad', `Conflict: ${between.join(' and ')} disagree on ${fields.join(', ')}. ${outcome}`);
    }),
  ].join('\n\n');
}
