import { ANNOTATIONS, digest, sameJson } from '#api';
import type { Policy } from '#api';
import { hasEncrypted } from '#templates';
import type { EncryptionKeys } from '#templates';
import { dependedOn } from './dependencies.js';
import { keyFingerprint } from './keys.js';
import { annotated, COPY_ANNOTATIONS, sharedMetadata } from './metadata.js';
import { STAGES } from './pipeline.js';
import { baseRevision } from './revision.js';
import { definitionsOf, withDefinitions } from './stage.js';
import type { Definition, FleetContext } from './stage.js';
import type { CopyChange, CopyContent } from './types.js';

/** The root after the fleet's stages: a whole copy, but for what templates and overrides make of it. */
export interface Frame {
  content: CopyContent;
  revision: string;
  metadataDigest: string;
  dependsOn: readonly string[];
}

export function buildFrame(context: FleetContext, trace?: (change: CopyChange) => void): Frame {
  const { root } = context;
  const { rolloutStrategy, ...delivered } = root.spec;
  let spec: Policy['spec'] = delivered;
  for (const stage of STAGES) {
    if (stage.scope !== 'fleet') continue;
    const before = spec;
    spec = stage.apply(before, context);
    if (trace && !sameJson(before, spec)) trace({ stage: stage.name, subject: 'spec', before, after: spec });
  }
  const metadata = sharedMetadata(root);
  return {
    content: { ...metadata, spec },
    revision: baseRevision(root, spec),
    metadataDigest: digest([metadata, spec.copyPolicyMetadata ?? true, spec.hubTemplateOptions ?? {}]),
    dependsOn: dependedOn(spec),
  };
}

/**
 * Every template is marked, not only the one at fault: its siblings hold text that was never rendered
 * or patched, and must not be applied either.
 */
export function faultyContent({ content }: Frame, error: string): CopyContent {
  const marked = definitionsOf(content.spec).map((definition) =>
    annotated(definition, ANNOTATIONS.hubTemplatesError, error),
  );
  return { ...content, spec: withDefinitions(content.spec, marked) };
}

export function renderedContent(
  { content }: Frame,
  definitions: readonly Definition[],
  used: { keys?: EncryptionKeys; nowMs?: number } = {},
): CopyContent {
  const annotations = { ...content.annotations };
  if (used.nowMs !== undefined) annotations[COPY_ANNOTATIONS.renderedAt] = new Date(used.nowMs).toISOString();
  if (used.keys) {
    const iv = Buffer.from(used.keys.iv).toString('base64');
    annotations[ANNOTATIONS.encryptionIv] = iv;
    annotations[COPY_ANNOTATIONS.encryptionKey] = keyFingerprint(used.keys.key);
    definitions = definitions.map((definition) =>
      hasEncrypted(definition) ? annotated(definition, ANNOTATIONS.encryptionIv, iv) : definition,
    );
  }
  return { labels: content.labels, annotations, spec: withDefinitions(content.spec, definitions) };
}
