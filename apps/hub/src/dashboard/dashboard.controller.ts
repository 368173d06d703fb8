import { Controller, Get, NotFoundException, Param, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Response } from 'express';
import { Needs } from '../rest/access/permission.js';
import { DashboardFiles, PAGE } from './dashboard-files.js';

/** Nothing inline, nothing from another host, and no way for a script to turn text into markup. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

const SECURITY_HEADERS = {
  'Content-Security-Policy': CONTENT_SECURITY_POLICY,
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

/** These files hold no data, so they need no token. */
@ApiExcludeController()
@Controller()
export class DashboardController {
  constructor(private readonly files: DashboardFiles) {}

  /** Only the dashboard's own paths: a probe or a client with a mistyped one must not get a 200. */
  @Get(['/', 'rollouts{/*view}', 'clusters{/*view}'])
  @Needs('nothing')
  page(@Res() response: Response): Promise<void> {
    return this.#send(response, PAGE, 'no-cache');
  }

  /** An asset's name holds a hash of its content. */
  @Get('assets/:file')
  @Needs('nothing')
  asset(@Param('file') file: string, @Res() response: Response): Promise<void> {
    return this.#send(response, `assets/${file}`, 'public, max-age=31536000, immutable');
  }

  async #send(response: Response, path: string, caching: string): Promise<void> {
    const file = await this.files.get(path);
    if (file === undefined) throw new NotFoundException('The dashboard has no such file. Reload the page.');
    const compresses = response.req.acceptsEncodings('gzip') !== false;
    if (compresses) response.set('Content-Encoding', 'gzip');
    response.set({ ...SECURITY_HEADERS, 'Cache-Control': caching }).vary('Accept-Encoding');
    response.type(file.extension).send(compresses ? file.gzipped : file.plain);
  }
}
