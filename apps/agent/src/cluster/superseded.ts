/** Ends a pass whose spec has been replaced. It is no fault: the new spec gets a pass of its own. */
export class Superseded extends Error {
  constructor() {
    super('the policy changed while it was being enforced');
  }
}
