import { stringify } from 'yaml';
import type { CustomResourceDefinition } from './definitions.js';

/** One YAML document, in the 1.1 dialect that Kubernetes tools read. */
export function crdToYaml(crd: CustomResourceDefinition): string {
  return `---\n${stringify(crd, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 })}`;
}
