import { Controller, Get, Param, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Response } from 'express';
import { Needs } from '../rest/access/permission.js';
import { DashboardFiles } from './dashboard-files.js';

/** These files hold no data, so they need no token. */
@ApiExcludeController()
@Controller()
export class DashboardController {
  constructor(private readonly files: DashboardFiles) {}

  /** Only the dashboard's own paths: a probe or a client with a mistyped one must not get a 200. */
  @Get(['/', 'rollouts{/*view}', 'clusters{/*view}', 'rules', 'audit'])
  @Needs('nothing')
  page(@Res() response: Response): Promise<void> {
    return this.files.sendPage(response);
  }

  @Get('assets/:file')
  @Needs('nothing')
  asset(@Param('file') file: string, @Res() response: Response): Promise<void> {
    return this.files.sendAsset(response, file);
  }
}
