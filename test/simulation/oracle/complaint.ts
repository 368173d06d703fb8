/** What is wrong, in words, or nothing. */
export type Complaint = string | false | undefined;

/** Nothing, if any of the states that the hub may have acted on bears it out. */
export function unlessOneHolds<T>(states: T[], judge: (state: T) => Complaint): Complaint {
  let first: Complaint;
  for (const state of states) {
    const complaint = judge(state);
    if (!complaint) return undefined;
    first ??= complaint;
  }
  return first;
}

export function firstOf<T>(items: T[], judge: (item: T) => Complaint): Complaint {
  for (const item of items) {
    const complaint = judge(item);
    if (complaint) return complaint;
  }
}
