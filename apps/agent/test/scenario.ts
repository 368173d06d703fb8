import { KINDS, POLICY_GROUP, type KubeObject } from '#api';
import { KubeError } from '#kube';
import type { Assignment, Integrity, Report } from '#protocol';
import { VirtualClock } from '#scheduling';
import { StandInAgent, type StandInOptions } from '../src/stand-ins/index.js';

export const PRUNING = { pruneObjectBehavior: 'DeleteIfCreated' };
export const INFORM = { spec: { remediationAction: 'inform' } };
/** Longer than any wait or retry of the agent's. */
export const LONG_MS = 120_000;

export function object({ apiVersion, kind }, path: string, { metadata = {}, ...body } = {}): KubeObject {
  const [name, namespace] = path.split('/').reverse();
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }), ...metadata }, ...body };
}

export const configMap = (name: string, data: object = { colour: 'blue' }) =>
  object(KINDS.ConfigMap, `apps/${name}`, { data });

export function mustHave(name: string, objects: object[], spec: object = {}, entry: object = {}) {
  const entries = objects.map((objectDefinition) => ({
    complianceType: 'musthave',
    objectDefinition,
    ...entry,
  }));
  const body = { spec: { 'object-templates': entries, ...spec } };
  return { objectDefinition: object(KINDS.ConfigurationPolicy, name, body) };
}

/** A template that must have one ConfigMap of its own name, in this colour. */
export const painted = (name: string, colour: string, spec = {}, entry = {}) =>
  mustHave(name, [configMap(name, { colour })], spec, entry);

/** A template that must have these ConfigMaps, and prunes those that it created. */
export const pruning = (name: string, configMaps: string[], spec = {}) =>
  mustHave(
    name,
    configMaps.map((each) => configMap(each)),
    { ...PRUNING, ...spec },
  );

export const needs = (name: string, kind = 'Policy') => [
  { apiVersion: `${POLICY_GROUP}/v1`, kind, name, compliance: 'Compliant' },
];

export const soak = (minSuccessTime: string) => ({
  spec: { rolloutStrategy: { type: 'Progressive', progressive: { minSuccessTime } } },
});

export const message = ({ details }: Report, index = 0) => details?.[index]?.history?.[0]?.message;

export function crd(group: string, kind: string, labels = {}, scope = 'Namespaced') {
  const plural = `${kind.toLowerCase()}s`;
  const spec = { group, scope, names: { kind, plural }, versions: [{ name: 'v1' }] };
  return {
    resource: { apiVersion: `${group}/v1`, kind, plural, namespaced: scope !== 'Cluster' },
    definition: object(KINDS.CustomResourceDefinition, `${plural}.${group}`, { metadata: { labels }, spec }),
  };
}

export interface Terms extends Partial<
  Pick<Assignment, 'stamp' | 'cause' | 'reserved' | 'dropped' | 'revision' | 'undo' | 'onRelease'>
> {
  waiting?: boolean;
  spec?: object;
  annotations?: Record<string, string>;
  integrity?: Integrity;
}

/** Cluster `c1` with the real agent's logic on a virtual clock. The test plays the hub, for policies `team.*`. */
export class Scenario {
  readonly clock: VirtualClock;
  readonly agent: StandInAgent;
  /** Each line as JSON. */
  readonly logs: string[] = [];
  /** Every report that the hub has stored. */
  readonly reports: Report[] = [];
  /** Each renewal: its second, and whether it brought a new proof. */
  readonly renewals: { second: number; proven: boolean }[] = [];
  #stamps = 0;

  constructor({ clock = new VirtualClock(Date.UTC(2026, 0)), ...options }: Partial<StandInOptions> = {}) {
    const note = (fields, msg) =>
      this.logs.push(JSON.stringify({ ...fields, err: fields.err?.message, msg }));
    const log = { info: note, warn: note, error: note };
    this.clock = clock;
    this.agent = new StandInAgent({ clusterName: 'c1', clock, log, ...options });
    this.cluster.put(object(KINDS.Namespace, 'apps'));
    let proof;
    this.hub.onReport ??= (_, report) => this.reports.push(report);
    this.hub.onRenewal ??= (sign) => {
      this.renewals.push({ second: clock.monotonic() / 1000, proven: sign.proof !== proof });
      proof = sign.proof;
    };
  }

  static async start(options?: Partial<StandInOptions>) {
    return new Scenario(options).restart();
  }

  /** A cluster whose agent has created ConfigMap `web`, which it would prune. */
  static async enforcing(terms?: Terms) {
    const scenario = await Scenario.start();
    await scenario.evaluate('web', [pruning('web', ['web'])], terms);
    return scenario;
  }

  get hub() {
    return this.agent.hub;
  }

  get cluster() {
    return this.agent.cluster;
  }

  async restart() {
    this.agent.start();
    await this.wait(0);
    return this;
  }

  wait(durationMs = LONG_MS) {
    return this.clock.advance(durationMs);
  }

  /** Assigns a policy, by default under a new stamp, which it returns. No time passes. */
  assign(
    name: string,
    templates: object[],
    { waiting, spec, annotations = {}, integrity, ...rest }: Terms = {},
  ) {
    const assignment = {
      policy: `team.${name}`,
      revision: 'r',
      stamp: `stamp-${++this.#stamps}`,
      cause: 'Rollout',
      order: { to: waiting ? 'Wait' : 'Release' },
      content: {
        labels: {},
        annotations,
        spec: {
          disabled: false,
          remediationAction: 'enforce',
          'policy-templates': templates,
          ...spec,
          ...(waiting && INFORM.spec),
        },
      },
      ...rest,
    };
    this.hub.assign(assignment, integrity);
    return assignment.stamp;
  }

  /** The same, resolving to the first report on that stamp. */
  evaluate(...[name, ...rest]: Parameters<Scenario['assign']>) {
    return this.reportOn(name, this.assign(name, ...rest));
  }

  async reportOn(name: string, stamp: string | undefined): Promise<Report> {
    const first = () => this.reports.findLast((report) => report.stamp === stamp);
    await this.wait(0);
    for (let waitedMs = 0; !first(); waitedMs += 250) {
      if (waitedMs > LONG_MS) throw new Error(`no report on ${name}:\n${this.logs.join('\n')}`);
      await this.wait(250);
    }
    return first();
  }

  /** Changes an assignment, and leaves its stamp unless told otherwise. */
  amend(name: string, change: Partial<Assignment>, integrity?: Integrity) {
    this.hub.assign({ ...this.hub.offers.get(`team.${name}`).assignment, ...change }, integrity);
  }

  /** Shows a released policy its next revision, as `waitingClusters: Preview` does. */
  offerNext(name: string, templates: object[], { spec, annotations = {}, ...rest }: Terms = {}) {
    const own = { disabled: false, remediationAction: 'enforce', 'policy-templates': templates, ...spec };
    this.amend(name, {
      next: { revision: `next-${++this.#stamps}`, content: { labels: {}, annotations, spec: own }, ...rest },
    });
  }

  stateRemoval(name: string, { prune = true, ...change } = {}) {
    const order = { to: 'Remove', prune };
    this.amend(name, { stamp: `stamp-${++this.#stamps}`, cause: 'Deleted', order, ...change });
  }

  /** States a removal, waits, and drops the assignment as a hub does: only if that was acknowledged. */
  async remove(...[name, terms]: Parameters<Scenario['stateRemoval']>) {
    this.stateRemoval(name, terms);
    await this.wait();
    if (!this.report(name)?.removed) throw new Error(`${name} was not removed:\n${this.logs.join('\n')}`);
    this.drop(name);
    await this.wait(0);
  }

  drop(name: string) {
    this.hub.drop(`team.${name}`);
  }

  report(name: string) {
    return this.hub.reportOf(`team.${name}`);
  }

  localCopy(name: string) {
    return this.cluster.get(KINDS.Policy, { namespace: 'c1', name: `team.${name}` });
  }

  template(name: string) {
    return this.cluster.get(KINDS.ConfigurationPolicy, { namespace: 'c1', name });
  }

  live(name: string) {
    return this.cluster.get(KINDS.ConfigMap, { namespace: 'apps', name });
  }

  uid(name: string) {
    return this.live(name)?.metadata.uid;
  }

  colour(name: string) {
    return this.live(name)?.data?.colour;
  }

  /** Changes a ConfigMap behind the agent's back, and lets the agent hear of it. */
  paint(name: string, colour: string) {
    this.cluster.put(configMap(name, { colour }));
    return this.wait(0);
  }

  /** Whether drift in a ConfigMap is put right. */
  async repairs(name = 'web') {
    await this.paint(name, 'red');
    await this.wait();
    return this.colour(name) === 'blue';
  }

  /** Makes the cluster answer 403 to such requests. */
  forbid(isForbidden: (request) => boolean) {
    this.cluster.intercept = (request) => {
      if (isForbidden(request)) throw new KubeError(`${request.verb} is forbidden here`, 403, 'Forbidden');
    };
  }
}
