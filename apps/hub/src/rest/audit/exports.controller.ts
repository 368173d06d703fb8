import { applyDecorators, BadRequestException, Controller, Get, Param, Query, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import type { Response } from 'express';
import type { ZodType } from 'zod';
import { REST_LIMITS } from '#steering';
import {
  auditEntries,
  parseSince,
  searchEntries,
  SINCE_FORMS,
  type AuditEntry,
  type AuditView,
} from '#steering/audit';
import { auditCsv, complianceCsv } from '#steering/csv';
import {
  auditPageSchema,
  auditQuerySchema,
  compliancePageSchema,
  complianceQuerySchema,
} from '#steering/schemas';
import type { AuditQuery, ComplianceQuery } from '#steering/schemas';
import { Costs, CurrentCaller, Needs, type Caller } from '../access/permission.js';
import { Answers } from '../http/openapi.js';
import { AuditReader, LIST_AUDITS } from './audit-reader.js';
import { ComplianceReader, LIST_ROLLOUTS } from './compliance-reader.js';
import { linkToNext, type ExportPage } from './cursor.js';

function Exports(summary: string, schema: ZodType): MethodDecorator {
  return applyDecorators(Costs(REST_LIMITS.liveReadCost), Answers(summary, schema));
}

@ApiTags('audit')
@Controller('api/v1')
export class ExportsController {
  constructor(
    private readonly audits: AuditReader,
    private readonly compliance: ComplianceReader,
  ) {}

  @Get('history')
  @Needs({ ...LIST_AUDITS, filters: true })
  @Exports('The audit records of every namespace that the caller may see', auditPageSchema)
  async listAllAuditRecords(
    @CurrentCaller() caller: Caller,
    @Query({ schema: auditQuerySchema }) query: AuditQuery,
    @Res() response: Response,
  ): Promise<void> {
    await this.#sendAudits(await this.audits.namespacesOf(caller), query, response);
  }

  @Get('namespaces/:namespace/history')
  @Needs(LIST_AUDITS)
  @Exports("A namespace's audit records", auditPageSchema)
  async listAuditRecords(
    @Param('namespace') namespace: string,
    @Query({ schema: auditQuerySchema }) query: AuditQuery,
    @Res() response: Response,
  ): Promise<void> {
    await this.#sendAudits([namespace], query, response);
  }

  @Get('compliance')
  @Needs({ ...LIST_ROLLOUTS, filters: true })
  @Exports('The verdict of every cluster on every policy that the caller may see', compliancePageSchema)
  async listAllCompliance(
    @CurrentCaller() caller: Caller,
    @Query({ schema: complianceQuerySchema }) query: ComplianceQuery,
    @Res() response: Response,
  ): Promise<void> {
    this.#sendCompliance(await this.compliance.namespacesOf(caller), query, response);
  }

  @Get('namespaces/:namespace/compliance')
  @Needs(LIST_ROLLOUTS)
  @Exports("The verdict of every cluster on a namespace's policies", compliancePageSchema)
  listCompliance(
    @Param('namespace') namespace: string,
    @Query({ schema: complianceQuerySchema }) query: ComplianceQuery,
    @Res() response: Response,
  ): void {
    this.#sendCompliance([namespace], query, response);
  }

  async #sendAudits(namespaces: string[], query: AuditQuery, response: Response): Promise<void> {
    const sinceMs = query.since === undefined ? -Infinity : parseSince(query.since, Date.now());
    if (sinceMs === undefined) throw new BadRequestException(`query.since: must be ${SINCE_FORMS}`);
    const page = await this.audits.page(namespaces, query, sinceMs);
    const entriesOf = (audit: AuditView): AuditEntry[] => searchEntries(auditEntries(audit, sinceMs), query);
    const items =
      query.search || query.only ? page.items.filter((audit) => entriesOf(audit).length > 0) : page.items;
    const answer = { ...page, items, since: query.since && new Date(sinceMs).toISOString() };
    send(response, query, answer, (withHeader) => auditCsv(items.flatMap(entriesOf), withHeader));
  }

  #sendCompliance(namespaces: string[], query: ComplianceQuery, response: Response): void {
    const page = this.compliance.page(namespaces, query, new Date().toISOString());
    send(response, query, page, (withHeader) => complianceCsv(page.items, withHeader));
  }
}

/** Only the first page of CSV has a header, so that the pages add up to one file. */
function send(
  response: Response,
  query: AuditQuery | ComplianceQuery,
  page: ExportPage<object>,
  asCsv: (withHeader: boolean) => string,
): void {
  linkToNext(response, query, page.continue);
  if (query.format === 'csv') response.type('text/csv').send(asCsv(!query.continue));
  else response.json({ ...page, now: new Date().toISOString() });
}
