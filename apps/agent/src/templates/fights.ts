import { LABELS, type KubeObject } from '#api';
import { Fights, type RecentWriters } from '#compliance';
import type { EvaluatorTools } from './evaluator.js';

export function fightsOf(
  { kind, metadata }: KubeObject,
  writers: RecentWriters,
  tools: EvaluatorTools,
): Fights {
  const template = metadata.name;
  const parent = metadata.labels?.[LABELS.policy];
  return new Fights({
    policy: parent ? `policy ${parent} (template ${template})` : `${kind} ${template}`,
    writers,
    nowMs: () => tools.clock.monotonic(),
    onTruce(object, truceMs) {
      tools.count('fights');
      tools.log.warn(
        { template, object, truceMs },
        'another controller keeps undoing this template, so its writes are spaced out',
      );
    },
  });
}
