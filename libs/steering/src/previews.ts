import {
  ANNOTATIONS,
  isWaiting,
  parseReplicaName,
  type Forecast,
  type Policy,
  type WAITING_MODES,
} from '#api';
import { agentKindOf, can, receiptOf } from '#protocol';
import { hasCurrentReport, objectLabel, templateReports } from './reports.js';
import type { Change } from './rest.js';

/** What one replica foretells. It is small, so a whole fleet's can be held while the replicas are paged. */
export interface Preview {
  cluster: string;
  policy: string;
  /** `Kept`: it holds a released revision, and is shown no other. */
  state: 'Reported' | 'Unreported' | 'Kept';
  /** The one that it is shown, or else the one that it keeps. */
  revision?: string;
  wave?: string;
  /** Of a waiting replica. */
  stamp?: string;
  /** Of a next revision. */
  round?: number;
  /** Its agent can evaluate a next revision. */
  previews: boolean;
  hasOcmAgent?: boolean;
  forecasts: Change[];
}

/** What the rollout means for one replica. */
export interface Intent {
  /** The revision that it is to get. Only a hub knows this. */
  revision?: string;
  round?: number;
  mode?: (typeof WAITING_MODES)[number];
}

const UNKNOWN = {
  tooLarge: 'the new revision is too large to be sent for a preview',
  keepPrevious: 'under KeepPrevious a new revision arrives only with the release',
  cannotPreview: 'its agent is too old for waitingClusters: Preview, so it waits as under KeepPrevious',
  ocm: "OCM's agent makes no previews, and keeps what it has until its turn",
  partialOnOcm: "OCM's agent does not tell what would be deleted or left behind",
  partial: 'its agent is too old to tell what would be deleted or left behind',
};

export async function previewsIn(pages: AsyncIterable<{ items: Policy[] }>): Promise<Preview[]> {
  const previews: Preview[] = [];
  for await (const { items } of pages) previews.push(...items.map(previewOf));
  return previews;
}

export function previewOf(replica: Policy): Preview {
  const { name, namespace: cluster = '', annotations = {} } = replica.metadata;
  const { next, wave } = receiptOf(replica.metadata) ?? {};
  const policy = parseReplicaName(name)?.name ?? name;
  const revision = next?.revision ?? annotations[ANNOTATIONS.revision];
  const previews = can(replica.status?.agent, 'preview');
  const hasOcmAgent = agentKindOf(replica.status?.agent) === 'OCM' || undefined;
  const own = { cluster, policy, revision, wave, previews, hasOcmAgent };
  if (!next && !isWaiting(replica)) return { ...own, state: 'Kept', forecasts: [] };
  const shown = {
    ...own,
    ...(next ? { round: next.round } : { stamp: annotations[ANNOTATIONS.lastReplicated] }),
  };
  const forecasts = next && !next.digest ? [unknown(policy, UNKNOWN.tooLarge)] : reported(replica, shown);
  return { ...shown, state: forecasts ? 'Reported' : 'Unreported', forecasts: forecasts ?? [] };
}

function reported(
  replica: Policy,
  { policy, revision, previews, hasOcmAgent, round }: Omit<Preview, 'state' | 'forecasts'>,
): Change[] | undefined {
  if (!hasCurrentReport(replica)) return undefined;
  const { preview } = replica.status ?? {};
  if (preview && preview.revision === revision)
    return preview.forecasts.map((forecast) => changeOf(policy, forecast));
  if (previews || round !== undefined) return undefined;
  return [
    ...violationsOf(replica, policy),
    unknown(policy, hasOcmAgent ? UNKNOWN.partialOnOcm : UNKNOWN.partial),
  ];
}

function changeOf(policy: string, { template = '', object, ...rest }: Forecast): Change {
  return { policy, template, ...(object && { object: objectLabel(object) }), ...rest };
}

/** An older agent only says how the cluster violates the waiting revision. */
function violationsOf(replica: Policy, policy: string): Change[] {
  return templateReports(replica).flatMap(
    ({ name: template, compliant, message, diffs }, index): Change[] => {
      const { spec } = replica.spec['policy-templates'][index]?.objectDefinition ?? {};
      const action = (spec as { remediationAction?: unknown } | undefined)?.remediationAction;
      const effect = String(action).toLowerCase() === 'informonly' ? 'Guard' : 'Update';
      if (diffs.length > 0) return diffs.map((diff) => ({ policy, template, effect, ...diff }));
      return compliant === 'Compliant'
        ? []
        : [{ ...unknown(policy, message ?? 'not evaluated yet'), template }];
    },
  );
}

/** For a policy of which the cluster has no replica. */
export function noPreviewYet(cluster: string, policy: string): Preview {
  return { cluster, policy, state: 'Unreported', previews: false, forecasts: [] };
}

export function unknown(policy: string, reason: string): Change {
  return { policy, template: '', effect: 'Unknown', reason };
}

/**
 * A new rollout is recorded before its replicas are written, and on a large fleet that takes a while. Until
 * then a replica foretells the revision before, which nobody must approve the new one by.
 *
 * @returns A preview that is still `Kept` is of a policy that the rollout does not change.
 */
export function asOfRollout(preview: Preview, { revision, round, mode }: Intent): Preview {
  const unreported = { ...preview, state: 'Unreported', forecasts: [] } satisfies Preview;
  if (preview.state !== 'Kept') {
    const isOfAnother = revision ? revision !== preview.revision : (preview.round ?? round) !== round;
    return isOfAnother ? unreported : preview;
  }
  if (revision && revision === preview.revision) return preview;
  const reason = whyKept(preview, mode);
  if (reason) return { ...preview, state: 'Reported', forecasts: [unknown(preview.policy, reason)] };
  return revision ? unreported : preview;
}

function whyKept({ previews, hasOcmAgent }: Preview, mode: Intent['mode']): string | undefined {
  if (mode === 'KeepPrevious') return UNKNOWN.keepPrevious;
  if (hasOcmAgent && mode) return UNKNOWN.ocm;
  return mode === 'Preview' && !previews ? UNKNOWN.cannotPreview : undefined;
}
