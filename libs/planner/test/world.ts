/** What a hub's API server would hold for one rollout, as plain values. It knows nothing of the planner. */
export class World {
  nowMs = Date.parse('2026-03-02T10:00:00Z');
  groups: string[] = [];
  clusters = new Map();
  /** By name: `{ version, enforces }`. Several make a set. */
  policies = new Map();
  strategy = undefined;
  /** A hub object that templates read, by the group whose clusters read it. */
  inputs = {};
  blockers = [];
  orders: Record<string, unknown> = {};
  record = undefined;
  /** The policies of the last Succeeded rollout, as a ControllerRevision would keep them. */
  lastGood = undefined;
  /** Those of every Succeeded rollout, newest first. */
  kept = [];
  metricIsGood = true;
  /** By `policy cluster`. Replicas are never changed in place, so the log can share them. */
  replicas = new Map();
  /** Every change of a replica. Its index, from 1, is the resourceVersion. */
  log = [];
  #logs = new Map();
  #uids = 0;

  join(name, group, traits = {}) {
    const cluster = { name, group, uid: `uid-${++this.#uids}`, placed: true, reachable: true, ...traits };
    this.clusters.set(name, { own: '', ignored: false, awaits: undefined, ...cluster });
  }

  /** An unreachable cluster drops out of the placement, unless that tolerates it. */
  isPlaced(cluster) {
    return cluster.placed && (cluster.reachable || cluster.tolerated);
  }

  revisionFor(policy, cluster, policies = this.policies) {
    const { version, enforces } = policies.get(policy);
    return [version, this.inputs[cluster.reads], cluster.own, !enforces && 'inform']
      .filter(Boolean)
      .join('+');
  }

  replica(policy, cluster) {
    return this.replicas.get(`${policy} ${cluster}`);
  }

  /** The part of the log about one `policy cluster`. */
  logOf(key) {
    if (!this.#logs.has(key)) this.#logs.set(key, []);
    return this.#logs.get(key);
  }

  put(policy, cluster, replica) {
    const stored = replica && { ...replica, policy, cluster, version: this.log.length + 1 };
    const entry = {
      key: `${policy} ${cluster}`,
      replica: stored,
      atMs: this.nowMs,
      version: this.log.length + 1,
    };
    this.log.push(entry);
    this.logOf(entry.key).push(entry);
    if (stored) this.replicas.set(`${policy} ${cluster}`, stored);
    else this.replicas.delete(`${policy} ${cluster}`);
  }

  /** `says` is Compliant, NonCompliant, Pending or Failed. A stale report names the stamp before the current one. */
  report(cluster, says, { stale = false, only = undefined } = {}) {
    for (const policy of only ? [only] : this.policies.keys()) {
      const replica = this.replica(policy, cluster);
      if (!replica) continue;
      const stampMs = stale ? replica.previousStampMs : replica.stampMs;
      if (replica.report?.says === says && replica.report.stampMs === stampMs) continue;
      this.put(policy, cluster, { ...replica, report: { says, stampMs } });
    }
  }

  order(kind, extra = {}) {
    const at = `${this.nowMs}#${this.log.length}.${++this.#uids}`;
    const order = { rolloutUID: this.record?.rolloutUID, at, ...extra };
    const approvals = [...((this.orders.approvals as object[]) ?? []), order];
    this.orders = { ...this.orders, ...(kind === 'approve' ? { approvals } : { [kind]: order }) };
  }
}
