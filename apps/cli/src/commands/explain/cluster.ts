import { compareNames, isKind, KINDS, parseReplicaName, type PolicyRollout } from '#api';
import { allItems } from '#kube';
import {
  clusterPolicy,
  clusterView,
  placingsOn,
  type Cluster,
  type ClusterPolicy,
  type Placing,
} from '#steering';
import { hubObjectsFrom, Targeting } from '#targeting';
import { paint, toneOf } from '../../colour.js';
import type { Connection } from '../../connection.js';
import { CliError } from '../../errors.js';
import { ifAllowed, readPlacingObjects, readRules } from '../../live-objects.js';
import { indent, warn } from '../../output.js';
import { describeOutlook } from '../../steering/outlook.js';
import { recordedRollout } from '../../steering/recorded-rollout.js';
import { clusterRows, nameOfRollout } from '../../steering/rollouts.js';
import { relativeTime } from '../../steering/times.js';
import { statusCell, table, type Cell } from '../../table.js';
import { describeTailoring, tailoringsOf, type Tailoring } from './tailoring.js';

type ExplainedPolicy = ClusterPolicy & { copy?: Tailoring };

export interface ClusterExplanation extends Cluster {
  policies: ExplainedPolicy[];
}

/** Covers every namespace, unless one is given. */
export async function explainCluster(
  { client, replicas: fleet }: Connection,
  name: string,
  namespace?: string,
): Promise<ClusterExplanation> {
  const [all, replicas, { signs, told } = {}, records = [], ...rules] = await Promise.all([
    readPlacingObjects(client, namespace),
    ifAllowed(allItems(fleet.readAll({ cluster: name }))),
    ifAllowed(fleet.signsOf(name)),
    ifAllowed(client.list<PolicyRollout>(KINDS.PolicyRollout, { namespace })),
    readRules(client, KINDS.FleetStrategy),
    readRules(client, KINDS.ChangeFreeze),
    readRules(client, KINDS.PolicyException, namespace),
  ]);
  const objects = hubObjectsFrom([...all, ...rules.flatMap((list) => list ?? [])]);
  const cluster = objects.cluster(name);
  if (cluster === undefined) throw new CliError(`The hub has no cluster ${name} that you may see.`);
  if (replicas === undefined)
    warn(`you may not list policies in namespace ${name}, so its replicas are left out`);
  if (rules.includes(undefined)) warn("you may not list all of the fleet's rules, so some may be left out");

  const roots = all.filter((object) => isKind(object, KINDS.Policy)).map(({ metadata }) => metadata);
  const held = (replicas ?? []).map(({ metadata }) => parseReplicaName(metadata.name));
  const namespaces = namespace
    ? [namespace]
    : [...new Set([...roots, ...held].flatMap((root) => root?.namespace ?? []))];
  const policies: ExplainedPolicy[] = [];
  for (const home of namespaces.sort(compareNames)) {
    const names = roots.filter((root) => root.namespace === home).map((root) => root.name);
    const placings = placingsOn(name, new Targeting(objects, home), names, replicas ?? []);
    const tailorings = await tailoringsOf(client, placings);
    policies.push(
      ...placings.map((placing, index) => ({ ...explained(placing, records), copy: tailorings[index] })),
    );
  }
  const reporters = (replicas ?? []).flatMap(({ status }) => status?.agent ?? []);
  return { ...clusterView(cluster, signs, reporters, Date.now()), ...told, policies };
}

function explained(placing: Placing, records: readonly PolicyRollout[]): ClusterPolicy {
  const { targeting } = placing;
  const record = records.find(
    ({ metadata }) => metadata.namespace === targeting.namespace && metadata.name === placing.rollout,
  );
  const { rollout, wavesKnown } = record
    ? recordedRollout(targeting.objects, record)
    : { rollout: targeting.rollout(placing.rollout), wavesKnown: true };
  const waves = wavesKnown ? rollout?.waves : undefined;
  const wave = waves?.find(({ clusters }) => clusters.includes(placing.cluster))?.name;
  const row =
    rollout && clusterRows(rollout.owner).find(({ clustername }) => clustername === placing.cluster);
  return clusterPolicy(placing, { wave, rolloutStatus: row?.rolloutStatus }, Date.now());
}

const STATES: Record<Cluster['state'], string> = {
  Available: 'available',
  Overdue: 'available, but its heartbeat is overdue',
  Unreachable: 'unreachable',
  Unavailable: 'unavailable',
  NotAccepted: 'not accepted',
  NotJoined: 'not joined yet',
  Deleting: 'being deleted',
};

export function describeCluster({ name, state, lastHeartbeatAt, policies }: ClusterExplanation): string {
  const heartbeat = lastHeartbeatAt ? `, last heartbeat ${relativeTime(lastHeartbeatAt, new Date())}` : '';
  const heading = `${paint('strong', `Cluster ${name}`)}: ${STATES[state]}${heartbeat}`;
  return [heading, ...(policies.length > 0 ? policies.map(describePlacing) : ['No policy reaches it.'])].join(
    '\n\n',
  );
}

function describePlacing(policy: ExplainedPolicy): string {
  const tailored = policy.copy && describeTailoring(policy.copy);
  const { namespace, name, remediation = 'not delivered', compliant, wave, rolloutStatus, preview } = policy;
  const verdict =
    policy.old && compliant
      ? `last reported ${compliant}`
      : paint(toneOf(compliant), compliant ?? 'no report');
  const heading = `${paint('strong', `${namespace}/${name}`)}: ${remediation}, ${verdict}`;
  const rows: Cell[][] = [
    ['Placed', policy.whyPlaced],
    [
      'Rollout',
      [nameOfRollout(policy.rollout), wave && `wave ${wave}`, rolloutStatus].filter(Boolean).join(', '),
    ],
    ['Remediation', policy.whyRemediation],
    ...(policy.health ? [['Health', [policy.health, policy.healthMessage].filter(Boolean).join(': ')]] : []),
    ...(tailored ? [['Copy', tailored]] : []),
    ...policy.templates
      .filter((template) => template.message && template.compliant !== 'Compliant')
      .flatMap((template) => [
        [statusCell(template.compliant), `${template.name}: ${template.message}`],
        ...template.diffs.flatMap(({ object, fields }) =>
          fields?.length ? [['', `${object} differs in ${fields.join(', ')}`]] : [],
        ),
      ]),
    ...(preview ? [['At release', preview.summary]] : []),
  ];
  const outlook = preview ? describeOutlook(preview).map((text) => indent(indent(text))) : [];
  return [heading, indent(table([], rows)), ...outlook].join('\n');
}
