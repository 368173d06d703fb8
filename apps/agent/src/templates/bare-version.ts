import { digest, type Unstructured } from '#api';

/** What a template that belongs to no Policy has in place of a stamp. */
export function bareVersion({ metadata: { uid, generation, annotations } }: Unstructured): string {
  return digest([uid, generation, annotations]);
}
