// The rulings of a mustnothave policy.
import { KINDS, OLM_KINDS, type KubeObject, type RelatedObject, type Resource } from '#api';
import { ruleMinorChannel } from './advisories.js';
import { groupFor, isOwnGroup, type Intent } from './intent.js';
import { noPlan, planOf } from './plans.js';
import { NO_CRDS, VALID } from './presence.js';
import { absent, met, row, ROW_REASONS, tooManyGroups, unmet, type Part, type Ruling } from './ruling.js';
import type { Scene } from './scene.js';

/** In the order in which their remedies are due. The Subscription goes first, or OLM would put the rest back. */
export function ruleAbsence(intent: Intent, scene: Scene): Ruling[] {
  const { name, namespace, removal, spec } = intent;
  const { subscription, csvs, deployments, catalog } = scene;
  const plan = planOf(scene);
  return [
    VALID,
    subscription
      ? present('Subscription', OLM_KINDS.Subscription, [subscription], removal.subscriptions)
      : gone('Subscription', absent(OLM_KINDS.Subscription, namespace, name)),
    plan ? ignored('InstallPlan', [plan]) : noPlan(intent),
    csvs.length > 0
      ? present(
          'ClusterServiceVersion',
          OLM_KINDS.ClusterServiceVersion,
          csvs,
          removal.clusterServiceVersions,
        )
      : gone('ClusterServiceVersion', absent(OLM_KINDS.ClusterServiceVersion, namespace)),
    ruleCrds(intent, scene),
    ruleGroup(intent, scene),
    ignored(
      'Deployment',
      deployments.flatMap(({ live }) => live ?? []),
    ),
    catalog || !spec.source
      ? ignored('CatalogSource', catalog ? [catalog] : [])
      : {
          ...ignored('CatalogSource', []),
          rows: [goneRow(absent(OLM_KINDS.CatalogSource, spec.sourceNamespace, spec.source))],
        },
    ruleMinorChannel(intent, undefined),
  ];
}

/** Deleting a CRD would take its objects from every operator that has it. */
function ruleCrds({ removal }: Intent, { crds, sharedCrds }: Scene): Ruling {
  if (crds.length === 0) return NO_CRDS;
  const ruleThese = (objects: KubeObject[], action: 'Keep' | 'Delete'): Ruling =>
    present('CustomResourceDefinition', KINDS.CustomResourceDefinition, objects, action);
  const own = crds.filter((crd) => !sharedCrds.includes(crd));
  if (own.length > 0) return ruleThese(own, removal.customResourceDefinitions);
  const names = crds.map(({ metadata }) => metadata.name).join(', ');
  const message = `the CustomResourceDefinitions that another installed operator has are kept (${names})`;
  return { ...ruleThese(crds, 'Keep'), message };
}

function ruleGroup(intent: Intent, { groups, subscriptions, subscription, csvs }: Scene): Ruling {
  const [group, second] = groups;
  if (second) return tooManyGroups(groups);
  const isKept =
    intent.removal.operatorGroups !== 'DeleteIfUnused' ||
    subscriptions.some(({ metadata }) => metadata.name !== intent.name);
  if (!group || !(isKept || isOwnGroup(intent, group))) return gone('OperatorGroup', groupFor(intent));
  // OLM fails an operator whose namespace has no group.
  const servesWhatStays =
    (subscription && intent.removal.subscriptions === 'Keep') ||
    (csvs.length > 0 && intent.removal.clusterServiceVersions === 'Keep');
  const action = isKept || servesWhatStays || group.metadata.ownerReferences?.length ? 'Keep' : 'Delete';
  return present('OperatorGroup', OLM_KINDS.OperatorGroup, [group], action);
}

function present(part: Part, resource: Resource, objects: KubeObject[], action: 'Keep' | 'Delete'): Ruling {
  if (action !== 'Delete') {
    const reason = `The ${part} is attached to a mustnothave policy, but does not need to be removed`;
    const rows = objects.map((object) => row(object, undefined, reason));
    return met(part, `${part}Kept`, `the policy specifies to keep the ${part}`, rows);
  }
  const names = part === 'ClusterServiceVersion' ? objects.map(({ metadata }) => metadata.name) : [];
  const says = (one: string, many: string): string =>
    names.length > 1
      ? `the ${part}s (${names.join(', ')}) ${many}`
      : `the ${part}${names[0] ? ` (${names[0]})` : ''} ${one}`;
  const staying = objects.filter(({ metadata }) => !metadata.deletionTimestamp);
  const rows = objects.map((object) =>
    row(
      object,
      false,
      staying.includes(object)
        ? ROW_REASONS.unwanted
        : 'The object is being deleted but has not been removed yet',
    ),
  );
  if (staying.length === 0)
    return unmet(part, `${part}Deleting`, `${says('has', 'have')} a deletion timestamp`, rows);
  return {
    ...unmet(part, `${part}Present`, `${says('is', 'are')} present`, rows),
    remedy: { verb: 'delete', resource, objects: staying, done: `${says('was', 'were')} deleted` },
  };
}

function goneRow(object: KubeObject): RelatedObject {
  return row(object, true, ROW_REASONS.gone);
}

function gone(part: Part, object: KubeObject): Ruling {
  return met(part, `${part}NotPresent`, `the ${part} is not present`, [goneRow(object)]);
}

function ignored(part: Part, objects: KubeObject[]): Ruling {
  const rows = objects.map((object) =>
    row(object, true, 'Resource found but will not be handled in mustnothave mode'),
  );
  return met(part, `${part}NotApplicable`, `MustNotHave policies ignore kind ${part}`, rows);
}
