import type { FileOptions } from '../../file-options.js';
import type { ConnectionOptions, NamespaceOptions, OutputOptions } from '../../options.js';

export interface PlanOptions extends Partial<FileOptions>, ConnectionOptions, NamespaceOptions {
  kustomize?: string[];
  enableAlphaPlugins?: boolean;
  base?: string[];
  strict?: boolean;
  details?: boolean;
  fail?: string[];
  offline?: string[];
  timeline?: boolean;
  start?: string;
  output?: OutputOptions['output'] | 'markdown';
}
