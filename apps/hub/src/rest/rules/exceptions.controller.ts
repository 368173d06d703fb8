import { Controller, Get, Query } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { KINDS } from '#api';
import { byNamespaceAndName, page, ruleView, type Page, type PageQuery, type Rule } from '#steering';
import { pageOf, pageQuerySchema } from '#steering/schemas';
import { HubCache } from '../../cache/hub-cache.js';
import { Authorization } from '../access/authorization.js';
import { CurrentCaller, Needs, type Caller } from '../access/permission.js';
import { Answers } from '../http/openapi.js';
import { RULE_VIEWS } from './rules.controller.js';

@ApiTags('fleet rules')
@Controller('api/v1/exceptions')
export class ExceptionsController {
  constructor(
    private readonly cache: HubCache,
    private readonly authorization: Authorization,
  ) {}

  @Get()
  @Needs({ verb: 'list', resource: KINDS.PolicyException, filters: true })
  @Answers('The exceptions of every namespace that the caller may see', pageOf(RULE_VIEWS.PolicyException))
  async listAllExceptions(
    @CurrentCaller() caller: Caller,
    @Query({ schema: pageQuerySchema }) query: PageQuery,
  ): Promise<Page<Rule>> {
    const now = new Date();
    const exceptions = await this.authorization.listable(caller, this.cache.exceptions);
    return page(
      exceptions.map((exception) => ruleView(exception, now)),
      byNamespaceAndName,
      query,
      now,
    );
  }
}
