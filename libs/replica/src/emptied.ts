import { digest, type Policy } from '#api';
import { sharedMetadata } from './metadata.js';
import type { Copy, CopyContent } from './types.js';

/** A copy that names no object, so that any agent prunes what the policy made. Its revision is stored. */
export function emptiedCopy(root: Policy): Copy {
  const metadata = sharedMetadata(root);
  const content: CopyContent = {
    ...metadata,
    spec: { disabled: false, remediationAction: 'enforce', 'policy-templates': [] },
  };
  return {
    revision: digest({ uid: root.metadata.uid ?? '', emptied: true }),
    clusterDigest: '',
    enforces: true,
    dependsOn: [],
    metadataDigest: digest(metadata),
    content: () => Promise.resolve(content),
  };
}
