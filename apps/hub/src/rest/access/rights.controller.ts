import { Controller, Get } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { compareNames, KINDS, type Resource } from '#api';
import { objectKey } from '#kube';
import { REST_LIMITS, type Rights, type Scope } from '#steering';
import { rightsSchema } from '#steering/schemas';
import { BY_NAMESPACE, HubCache } from '../../cache/hub-cache.js';
import { AuditReader } from '../audit/audit-reader.js';
import { Answers } from '../http/openapi.js';
import { Authorization, filtered } from './authorization.js';
import { Costs, CurrentCaller, Needs, type Caller, type Right } from './permission.js';

/** Lets a page leave out what would be refused. It grants nothing: each route asks for its own right. */
@ApiTags('meta')
@Controller('api/v1')
export class RightsController {
  constructor(
    private readonly authorization: Authorization,
    private readonly audits: AuditReader,
    private readonly cache: HubCache,
  ) {}

  @Get('rights')
  @Needs('token')
  @Costs(REST_LIMITS.liveReadCost)
  @Answers('What the caller may see and change, apart from giving orders', rightsSchema)
  async getRights(@CurrentCaller() caller: Caller): Promise<Rights> {
    const may = (verb: Right['verb'], resource: Resource): Promise<boolean> =>
      this.authorization.may(caller, { verb, resource });
    const where = (verb: Right['verb'], resource: Resource): Promise<Scope> =>
      this.#scope(caller, { verb, resource });
    const openRollouts = await where('get', KINDS.PolicyRollout);
    const audited = await this.audits.namespacesOf(caller);
    return {
      listClusters: await may('list', KINDS.ManagedCluster),
      openRollouts,
      openRolloutsByName: await this.#rolloutsBeyond(openRollouts, caller),
      listAudit: { everywhere: audited.includes(''), namespaces: audited.filter(Boolean) },
      listStrategies: await may('list', KINDS.FleetStrategy),
      listFreezes: await may('list', KINDS.ChangeFreeze),
      createFreezes: await may('create', KINDS.ChangeFreeze),
      deleteFreezes: await may('delete', KINDS.ChangeFreeze),
      listExceptions: await where('list', KINDS.PolicyException),
      createExceptions: await where('create', KINDS.PolicyException),
      deleteExceptions: await where('delete', KINDS.PolicyException),
    };
  }

  /** Only namespaces with rollouts are asked about. */
  async #scope(caller: Caller, right: Right): Promise<Scope> {
    if (await this.authorization.may(caller, right)) return { everywhere: true, namespaces: [] };
    const candidates = [...this.cache.rollouts.indexValues(BY_NAMESPACE)].sort(compareNames);
    const namespaces = await filtered(candidates, (namespace) =>
      this.authorization.may(caller, right, { namespace }),
    );
    return { everywhere: false, namespaces };
  }

  /** A role may name single rollouts. */
  async #rolloutsBeyond({ everywhere, namespaces }: Scope, caller: Caller): Promise<string[]> {
    if (everywhere) return [];
    const others = (await this.authorization.listable(caller, this.cache.rollouts))
      .map(({ metadata }) => metadata)
      .filter(({ namespace = '' }) => !namespaces.includes(namespace));
    const right = { verb: 'get', resource: KINDS.PolicyRollout } as const;
    return (await filtered(others, (target) => this.authorization.may(caller, right, target))).map(objectKey);
  }
}
