// A rehearsal's writes and verdicts, in words.
import { isKind, KINDS, type Forecast, type RelatedObject } from '#api';
import { objectKey, showChange, type OperatorEvaluation } from '#compliance';
import type { TemplatePlan } from '../assignments/plan.js';
import type { DressRehearsal, Rehearsed } from './dress-rehearsal.js';
import { forecast, withContents } from './forecast.js';
import type { NetWrite } from './scratch-cluster.js';

export function writesOf(rehearsal: DressRehearsal): Forecast[] {
  return [...rehearsal.cluster.writes.values()].flatMap((write) => describeWrite(rehearsal, write) ?? []);
}

function describeWrite(
  rehearsal: DressRehearsal,
  { before, after, deleted, template }: NetWrite,
): Forecast | undefined {
  const why = template ? '' : ', to undo an abandoned revision';
  if (!after)
    return (
      before &&
      forecast('Delete', withContents('would be deleted', before) + why, { template, object: before })
    );
  const about = { template, object: after, ...showChange(before, after, rehearsal.audienceOf(after)) };
  if (!before) return forecast('Create', `would be created${why}`, about);
  if (deleted)
    return forecast('Recreate', `${withContents('would be deleted', before)} and created again${why}`, about);
  return about.fields?.length === 0 ? undefined : forecast('Update', `would be changed${why}`, about);
}

/** Why each template would not be Compliant once the writes are made, or may not be. */
export function doubtsOf(rehearsal: DressRehearsal): Forecast[] {
  return [...rehearsal.results].flatMap(([plan, result]) => describeResult(rehearsal, plan, result));
}

function describeResult(rehearsal: DressRehearsal, plan: TemplatePlan, result: Rehearsed): Forecast[] {
  const about = { template: plan.name };
  const message = result.messages.at(-1)?.replace(/^\w+; (violation - )?/, '') ?? '';
  if (result.failed) {
    // A kind or a look-up that fails now may work once the server has the CRD.
    const awaitsKind = [...rehearsal.cluster.writes.values()].some(
      ({ after }) => after && isKind(after, KINDS.CustomResourceDefinition),
    );
    return awaitsKind && !plan.fault
      ? [
          forecast(
            'Unknown',
            `cannot be evaluated before this revision's CRDs are in place: ${message}`,
            about,
          ),
        ]
      : [forecast('Fails', message, about)];
  }
  if (result.held)
    return [forecast('Unknown', `what it would do is not known while it waits. ${message}`, about)];
  const olm = result.operator && describeOlm(rehearsal, plan, result.operator);
  if (olm) return olm;
  if (result.compliant !== 'NonCompliant') return [];
  const violations = result.related?.filter(({ compliant }) => compliant === 'NonCompliant') ?? [];
  return violations.length > 0
    ? violations.map((row) => describeViolation(rehearsal, plan, result, row))
    : [forecast('Guard', message, about)];
}

/** Undefined if OLM would have nothing to act on, so that the verdict would stay as it is now. */
function describeOlm(
  { cluster }: DressRehearsal,
  { name: template }: TemplatePlan,
  { upgrade }: OperatorEvaluation,
): Forecast[] | undefined {
  if (!upgrade && ![...cluster.writes.values()].some((write) => write.template === template))
    return undefined;
  const unknown = forecast('Unknown', 'what OLM would make of it is known only after the release', {
    template,
  });
  if (!upgrade) return [unknown];
  const reason = `OLM would upgrade ${upgrade.from} to ${upgrade.to}, and an upgraded operator cannot go back`;
  return [forecast('Irreversible', reason, { template }), unknown];
}

function describeViolation(
  { cluster }: DressRehearsal,
  { name: template }: TemplatePlan,
  { differences }: Rehearsed,
  { object, reason = '' }: RelatedObject,
): Forecast {
  const fields = differences?.get(objectKey(object));
  const isAboutStatus = fields?.every((path) => /^status\b/.test(path)) ?? reason.includes('status');
  return isAboutStatus && cluster.writes.has(objectKey(object))
    ? forecast('Unknown', 'its status is checked, and is known only after the release', { template, object })
    : forecast('Guard', reason, { template, object, fields });
}
