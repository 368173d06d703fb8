import { randomUUID } from 'node:crypto';
import { Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { ANNOTATIONS, KINDS } from '#api';
import { isNotFound, KubeClient } from '#kube';
import {
  byNamespaceAndName,
  page,
  policyView,
  type Page,
  type PageQuery,
  type PolicyView,
  type TriggerResult,
} from '#steering';
import { pageQuerySchema, policyPageSchema, policyViewSchema, triggerResultSchema } from '#steering/schemas';
import { BY_NAMESPACE, HubCache } from '../../cache/hub-cache.js';
import { Authorization } from '../access/authorization.js';
import { CurrentCaller, Needs, type Caller } from '../access/permission.js';
import { Answers } from '../http/openapi.js';
import { found, notFound, PathTarget, type ObjectName } from '../http/targets.js';

@ApiTags('policies')
@Controller('api/v1')
export class PoliciesController {
  constructor(
    private readonly cache: HubCache,
    private readonly authorization: Authorization,
    private readonly client: KubeClient,
  ) {}

  @Get('policies')
  @Needs({ verb: 'list', resource: KINDS.Policy, filters: true })
  @Answers('The root policies of every namespace that the caller may see', policyPageSchema)
  async listAllPolicies(
    @CurrentCaller() caller: Caller,
    @Query({ schema: pageQuerySchema }) query: PageQuery,
  ): Promise<Page<PolicyView>> {
    const policies = await this.authorization.listable(caller, this.cache.policies);
    return page(policies.map(policyView), byNamespaceAndName, query, new Date());
  }

  @Get('namespaces/:namespace/policies')
  @Needs({ verb: 'list', resource: KINDS.Policy })
  @Answers("A namespace's root policies", policyPageSchema)
  listPolicies(
    @Param('namespace') namespace: string,
    @Query({ schema: pageQuerySchema }) query: PageQuery,
  ): Page<PolicyView> {
    const policies = this.cache.policies.byIndex(BY_NAMESPACE, namespace);
    return page(policies.map(policyView), byNamespaceAndName, query, new Date());
  }

  @Get('namespaces/:namespace/policies/:name')
  @Needs({ verb: 'get', resource: KINDS.Policy })
  @Answers('One root policy', policyViewSchema)
  getPolicy(@PathTarget() target: ObjectName): PolicyView {
    return policyView(found(this.cache.policies.get(target), KINDS.Policy, target));
  }

  // It edits the policy with the hub's rights, so the caller must be someone who could make that edit.
  @Post('namespaces/:namespace/policies/:name/reevaluate')
  @Needs({ verb: 'patch', resource: KINDS.Policy })
  @Answers(
    "Render a policy's hub templates again, by setting its trigger-update annotation",
    triggerResultSchema,
  )
  async reevaluatePolicy(@PathTarget() target: ObjectName): Promise<TriggerResult> {
    found(this.cache.policies.get(target), KINDS.Policy, target);
    const trigger = randomUUID();
    try {
      await this.client.patch(KINDS.Policy, target, {
        metadata: { annotations: { [ANNOTATIONS.triggerUpdate]: trigger } },
      });
    } catch (error) {
      throw isNotFound(error) ? notFound(KINDS.Policy, target) : error;
    }
    return { trigger };
  }
}
