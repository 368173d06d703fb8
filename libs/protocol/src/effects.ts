/** What a release would do to the cluster, the gravest first. */
export const CHANGES = ['Delete', 'Prune', 'Recreate', 'Drop', 'Update', 'Create'] as const;

/** What else a preview tells. A reader takes an effect that is in neither list for a change. */
export const NOTES = ['Fails', 'Unknown', 'Irreversible', 'Guard', 'Stays'] as const;

export type Effect = (typeof CHANGES)[number] | (typeof NOTES)[number];

export function isChange({ effect }: { effect: string }): boolean {
  return !(NOTES as readonly string[]).includes(effect);
}
