import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { KINDS, type PolicyRollout } from '#api';
import { byNamespaceAndName, page, rolloutView, type Page, type Rollout, type RolloutQuery } from '#steering';
import { rolloutPageSchema, rolloutQuerySchema } from '#steering/schemas';
import { BY_NAMESPACE, HubCache } from '../../cache/hub-cache.js';
import { Authorization } from '../access/authorization.js';
import { CurrentCaller, Needs, type Caller } from '../access/permission.js';
import { Answers } from '../http/openapi.js';

@ApiTags('rollouts')
@Controller('api/v1')
export class RolloutListsController {
  constructor(
    private readonly cache: HubCache,
    private readonly authorization: Authorization,
  ) {}

  @Get('rollouts')
  @Needs({ verb: 'list', resource: KINDS.PolicyRollout, filters: true })
  @Answers('The rollouts of every namespace that the caller may see', rolloutPageSchema)
  async listAllRollouts(
    @CurrentCaller() caller: Caller,
    @Query({ schema: rolloutQuerySchema }) query: RolloutQuery,
  ): Promise<Page<Rollout>> {
    return pageOf(await this.authorization.listable(caller, this.cache.rollouts), query);
  }

  @Get('namespaces/:namespace/rollouts')
  @Needs({ verb: 'list', resource: KINDS.PolicyRollout })
  @Answers("A namespace's rollouts", rolloutPageSchema)
  listRollouts(
    @Param('namespace') namespace: string,
    @Query({ schema: rolloutQuerySchema }) query: RolloutQuery,
  ): Page<Rollout> {
    return pageOf(this.cache.rollouts.byIndex(BY_NAMESPACE, namespace), query);
  }
}

function pageOf(rollouts: PolicyRollout[], query: RolloutQuery): Page<Rollout> {
  const matching = rollouts
    .map(rolloutView)
    .filter(({ rolloutStatus }) => !query.rolloutStatus || rolloutStatus === query.rolloutStatus)
    .filter(({ needsPerson }) => !query.needsPerson || String(needsPerson) === query.needsPerson);
  return page(matching, byNamespaceAndName, query, new Date());
}
