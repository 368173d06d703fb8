import { Controller, Get, Param, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { KINDS } from '#api';
import {
  byNamespaceAndName,
  page,
  policySetView,
  type Page,
  type PageQuery,
  type PolicySetView,
} from '#steering';
import { pageQuerySchema, policySetPageSchema, policySetViewSchema } from '#steering/schemas';
import { BY_NAMESPACE, HubCache } from '../../cache/hub-cache.js';
import { Authorization } from '../access/authorization.js';
import { CurrentCaller, Needs, type Caller } from '../access/permission.js';
import { Answers } from '../http/openapi.js';
import { found, PathTarget, type ObjectName } from '../http/targets.js';

@ApiTags('policies')
@Controller('api/v1')
export class PolicySetsController {
  constructor(
    private readonly cache: HubCache,
    private readonly authorization: Authorization,
  ) {}

  @Get('policysets')
  @Needs({ verb: 'list', resource: KINDS.PolicySet, filters: true })
  @Answers('The policy sets of every namespace that the caller may see', policySetPageSchema)
  async listAllPolicySets(
    @CurrentCaller() caller: Caller,
    @Query({ schema: pageQuerySchema }) query: PageQuery,
  ): Promise<Page<PolicySetView>> {
    const sets = await this.authorization.listable(caller, this.cache.policySets);
    return page(sets.map(policySetView), byNamespaceAndName, query, new Date());
  }

  @Get('namespaces/:namespace/policysets')
  @Needs({ verb: 'list', resource: KINDS.PolicySet })
  @Answers("A namespace's policy sets", policySetPageSchema)
  listPolicySets(
    @Param('namespace') namespace: string,
    @Query({ schema: pageQuerySchema }) query: PageQuery,
  ): Page<PolicySetView> {
    const sets = this.cache.policySets.byIndex(BY_NAMESPACE, namespace);
    return page(sets.map(policySetView), byNamespaceAndName, query, new Date());
  }

  @Get('namespaces/:namespace/policysets/:name')
  @Needs({ verb: 'get', resource: KINDS.PolicySet })
  @Answers('One policy set', policySetViewSchema)
  getPolicySet(@PathTarget() target: ObjectName): PolicySetView {
    return policySetView(found(this.cache.policySets.get(target), KINDS.PolicySet, target));
  }
}
