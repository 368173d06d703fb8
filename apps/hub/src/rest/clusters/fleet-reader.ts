import { BadRequestException, Inject, Injectable } from '@nestjs/common';
import { parseSelector } from '#api';
import { DesiredState, splitKey, type ReplicaTransport } from '#engine';
import { surveyClusters, type Fleet, type FleetSurvey } from '#steering';
import type { FleetFilterQuery, FleetQuery } from '#steering/schemas';
import { HubCache } from '../../cache/hub-cache.js';
import { TimeSlices } from '../../queue/time-slices.js';
import { TRANSPORT } from '../../transport/transport.module.js';
import { Authorization } from '../access/authorization.js';
import type { Caller } from '../access/permission.js';
import { ComplianceReader, LIST_ROLLOUTS } from '../audit/compliance-reader.js';
import { reportersOn } from './reporters.js';

/** The fleet against the policies whose verdicts the caller could also export. It reads only the hub's caches. */
@Injectable()
export class FleetReader {
  constructor(
    private readonly cache: HubCache,
    private readonly desiredState: DesiredState,
    private readonly authorization: Authorization,
    private readonly compliance: ComplianceReader,
    private readonly slices: TimeSlices,
    @Inject(TRANSPORT) private readonly transport: ReplicaTransport,
  ) {}

  async page(caller: Caller, query: FleetQuery, now: Date): Promise<Fleet> {
    const partial = !(await this.authorization.may(caller, LIST_ROLLOUTS));
    const survey = await this.survey(caller, query, now);
    const { rows, counts } = survey;
    const page = Math.max(1, Math.min(query.page, Math.ceil(rows.length / query.limit)));
    const table = survey.table(rows.slice((page - 1) * query.limit, page * query.limit));
    return { ...table, total: rows.length, page, counts, partial, now: now.toISOString() };
  }

  async survey(caller: Caller, query: FleetFilterQuery, now: Date): Promise<FleetSurvey> {
    const selector = parseSelector(query.labelSelector ?? '');
    if (!selector) {
      throw new BadRequestException(
        'query.labelSelector: must be a label selector, such as environment=prod,region in (eu, us),!legacy',
      );
    }
    const shown = new Set(await this.compliance.namespacesOf(caller));
    const policies = this.compliance.policies().flatMap((key) => {
      const { namespace, name } = splitKey(key);
      if (!shown.has(namespace)) return [];
      return { targeting: this.desiredState.targeting(namespace), name, replicas: this.transport.of(key) };
    });
    const steps = surveyClusters(
      {
        clusters: this.cache.clusters.list(),
        signs: (name) => this.transport.presence(name),
        reporters: (name) => reportersOn(this.transport, name),
        policies,
      },
      { ...query, selector },
      now.getTime(),
    );
    return (await this.slices.finish('', steps, () => true)) as FleetSurvey;
  }
}
