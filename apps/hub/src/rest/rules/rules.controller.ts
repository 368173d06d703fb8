import {
  applyDecorators,
  Body,
  Controller,
  Delete,
  Get,
  Post,
  Put,
  Query,
  Req,
  type Type,
} from '@nestjs/common';
import { ApiOperation, ApiParam, ApiTags } from '@nestjs/swagger';
import type { Request } from 'express';
import { z, type ZodType } from 'zod';
import { KINDS } from '#api';
import { byNamespaceAndName, page, type Page, type PageQuery, type Rule } from '#steering';
import { nameSchema, pageOf, pageQuerySchema, RULE_SPECS, ruleSchema } from '#steering/schemas';
import { Needs, type Right } from '../access/permission.js';
import { Answers } from '../http/openapi.js';
import { RuleDesk } from './rule-desk.js';

/** The API server judges it, as it does for kubectl, and names the field at fault. */
const anySpec = z.looseObject({}).describe('As in the answer.');
const createBodySchema = z.strictObject({ name: nameSchema, spec: anySpec });
const replaceBodySchema = z.strictObject({ spec: anySpec });

const viewOf = (kind: keyof typeof RULE_SPECS): ZodType =>
  ruleSchema.extend({ spec: RULE_SPECS[kind] }).meta({ id: kind });

/** An id may be given to only one schema. */
export const RULE_VIEWS = {
  ChangeFreeze: viewOf('ChangeFreeze'),
  PolicyException: viewOf('PolicyException'),
  FleetStrategy: viewOf('FleetStrategy'),
};

/** The same five routes for each kind. */
function controllerFor(kind: keyof typeof RULE_SPECS, path: string): Type {
  const resource = KINDS[kind];
  const one = RULE_VIEWS[kind];
  const Route = (verb: Right['verb'], summary: string, answer: ZodType = one): MethodDecorator => {
    const parameters = [resource.namespaced && 'namespace', verb !== 'list' && verb !== 'create' && 'name'];
    return applyDecorators(
      Needs({ verb, resource }),
      Answers(summary, answer),
      ApiOperation({ operationId: `${verb}${kind}`, summary }),
      ...parameters.flatMap((name) => (name ? ApiParam({ name, type: String }) : [])),
    );
  };

  @ApiTags('fleet rules')
  @Controller(`api/v1/${path}`)
  class RulesController {
    constructor(private readonly desk: RuleDesk) {}

    @Get()
    @Route('list', `Every ${kind}`, pageOf(one))
    async list(
      @Req() request: Request,
      @Query({ schema: pageQuerySchema }) query: PageQuery,
    ): Promise<Page<Rule>> {
      return page(await this.desk.list(resource, request), byNamespaceAndName, query, new Date());
    }

    @Post()
    @Route('create', `Make a ${kind}`)
    create(
      @Req() request: Request,
      @Body({ schema: createBodySchema }) body: Pick<Rule, 'name' | 'spec'>,
    ): Promise<Rule> {
      return this.desk.create(resource, request, body);
    }

    @Get(':name')
    @Route('get', `One ${kind}`)
    get(@Req() request: Request): Promise<Rule> {
      return this.desk.get(resource, request);
    }

    @Put(':name')
    @Route('update', `Replace the spec of a ${kind}. It also needs get`)
    replace(
      @Req() request: Request,
      @Body({ schema: replaceBodySchema }) body: Pick<Rule, 'spec'>,
    ): Promise<Rule> {
      return this.desk.replace(resource, request, body.spec);
    }

    @Delete(':name')
    @Route('delete', `Delete a ${kind}, and answer with what it was. It also needs get`)
    delete(@Req() request: Request): Promise<Rule> {
      return this.desk.delete(resource, request);
    }
  }
  return RulesController;
}

export const RULE_CONTROLLERS = [
  controllerFor('ChangeFreeze', 'freezes'),
  controllerFor('PolicyException', 'namespaces/:namespace/exceptions'),
  controllerFor('FleetStrategy', 'fleetstrategies'),
];
