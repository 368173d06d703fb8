import { Body, Controller, Get, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { KINDS } from '#api';
import {
  ORDER_NAMES,
  type Access,
  type ApproveBody,
  type ConfirmRemovalBody,
  type ExpediteBody,
  type OrderBody,
  type OrderResult,
  type RollbackBody,
  type SkipBody,
} from '#steering';
import {
  accessSchema,
  approveBodySchema,
  confirmRemovalBodySchema,
  expediteBodySchema,
  orderBodySchema,
  orderResultSchema,
  rollbackBodySchema,
  skipBodySchema,
} from '#steering/schemas';
import { Authorization } from '../access/authorization.js';
import { CurrentCaller, Needs, type Caller } from '../access/permission.js';
import { Answers } from '../http/openapi.js';
import { PathTarget, type ObjectName } from '../http/targets.js';
import { OrderDesk } from './order-desk.js';

const GIVE_ORDERS = { verb: 'patch', resource: KINDS.PolicyRollout } as const;
const EXPEDITE = { verb: 'expedite', resource: KINDS.PolicyRollout } as const;

@ApiTags('orders')
@Controller('api/v1/namespaces/:namespace/rollouts/:name')
export class OrdersController {
  constructor(
    private readonly desk: OrderDesk,
    private readonly authorization: Authorization,
  ) {}

  @Get('access')
  @Needs('token')
  @Answers('The orders that the caller may give', accessSchema)
  async getRolloutAccess(@PathTarget() target: ObjectName, @CurrentCaller() caller: Caller): Promise<Access> {
    if (!(await this.authorization.may(caller, GIVE_ORDERS, target))) return { orders: [] };
    const expedites = await this.authorization.may(caller, EXPEDITE, target);
    return { orders: ORDER_NAMES.filter((order) => expedites || order !== 'expedite') };
  }

  @Post('approve')
  @Needs(GIVE_ORDERS)
  @Answers('Let a group or a wave open', orderResultSchema)
  approve(
    @PathTarget() target: ObjectName,
    @Body({ schema: approveBodySchema }) body: ApproveBody,
    @CurrentCaller() caller: Caller,
  ): Promise<OrderResult> {
    return this.desk.give(target, { order: 'approve', ...body }, caller);
  }

  @Post('pause')
  @Needs(GIVE_ORDERS)
  @Answers('Release no more clusters, through new revisions too', orderResultSchema)
  pause(
    @PathTarget() target: ObjectName,
    @Body({ schema: orderBodySchema }) body: OrderBody,
    @CurrentCaller() caller: Caller,
  ): Promise<OrderResult> {
    return this.desk.give(target, { order: 'pause', ...body }, caller);
  }

  @Post('resume')
  @Needs(GIVE_ORDERS)
  @Answers('Let a paused rollout go on', orderResultSchema)
  resume(
    @PathTarget() target: ObjectName,
    @Body({ schema: orderBodySchema }) body: OrderBody,
    @CurrentCaller() caller: Caller,
  ): Promise<OrderResult> {
    return this.desk.give(target, { order: 'resume', ...body }, caller);
  }

  @Post('retry')
  @Needs(GIVE_ORDERS)
  @Answers('Clear a halt, and give failed clusters a new deadline', orderResultSchema)
  retry(
    @PathTarget() target: ObjectName,
    @Body({ schema: orderBodySchema }) body: OrderBody,
    @CurrentCaller() caller: Caller,
  ): Promise<OrderResult> {
    return this.desk.give(target, { order: 'retry', ...body }, caller);
  }

  @Post('rollback')
  @Needs(GIVE_ORDERS)
  @Answers(
    'Return every cluster to the last Succeeded rollout or a kept revision, at once',
    orderResultSchema,
  )
  rollback(
    @PathTarget() target: ObjectName,
    @Body({ schema: rollbackBodySchema }) body: RollbackBody,
    @CurrentCaller() caller: Caller,
  ): Promise<OrderResult> {
    return this.desk.give(target, { order: 'rollback', ...body }, caller);
  }

  @Post('skip')
  @Needs(GIVE_ORDERS)
  @Answers(
    'Stop waiting for some clusters and counting them, and clear a halt that they caused',
    orderResultSchema,
  )
  skip(
    @PathTarget() target: ObjectName,
    @Body({ schema: skipBodySchema }) body: SkipBody,
    @CurrentCaller() caller: Caller,
  ): Promise<OrderResult> {
    return this.desk.give(target, { order: 'skip', ...body }, caller);
  }

  @Post('expedite')
  @Needs(EXPEDITE)
  @Answers(
    'Ignore soaks, approvals, windows and freezes. Like any order, it also needs patch',
    orderResultSchema,
  )
  async expedite(
    @PathTarget() target: ObjectName,
    @Body({ schema: expediteBodySchema }) body: ExpediteBody,
    @CurrentCaller() caller: Caller,
  ): Promise<OrderResult> {
    await this.authorization.require(caller, GIVE_ORDERS, target);
    return this.desk.give(target, { order: 'expedite', ...body }, caller);
  }

  @Post('confirm-removal')
  @Needs(GIVE_ORDERS)
  @Answers('Let a mass removal go ahead that maxRemovals holds', orderResultSchema)
  confirmRemoval(
    @PathTarget() target: ObjectName,
    @Body({ schema: confirmRemovalBodySchema }) body: ConfirmRemovalBody,
    @CurrentCaller() caller: Caller,
  ): Promise<OrderResult> {
    return this.desk.give(target, { order: 'confirm-removal', ...body }, caller);
  }
}
