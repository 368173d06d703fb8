import { digest, type Unstructured } from '#api';

/** What a template that belongs to no Policy has in place of a stamp. A restore of etcd reuses generations. */
export function bareVersion({ metadata: { uid, generation, annotations }, spec }: Unstructured): string {
  return digest([uid, generation, annotations, spec]);
}
