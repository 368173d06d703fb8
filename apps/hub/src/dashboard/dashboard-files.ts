import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Injectable, NotFoundException, ServiceUnavailableException } from '@nestjs/common';
import type { Response } from 'express';

/** Where the dashboard's build lies, seen from this file's. */
const BUILD = new URL('../../dashboard/', import.meta.url);

const PAGE = 'index.html';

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

interface DashboardFile {
  extension: string;
  plain: Buffer;
  gzipped: Buffer;
}

/** The built dashboard, read whole when first asked for. No request's path ever reaches the file system. */
@Injectable()
export class DashboardFiles {
  #files?: Promise<Map<string, DashboardFile>>;

  sendPage(response: Response): Promise<void> {
    return this.#send(response, PAGE, 'no-cache');
  }

  /** An asset's name holds a hash of its content. */
  sendAsset(response: Response, name: string): Promise<void> {
    return this.#send(response, `assets/${name}`, 'public, max-age=31536000, immutable');
  }

  async #send(response: Response, path: string, caching: string): Promise<void> {
    const file = await this.#get(path);
    if (file === undefined) throw new NotFoundException('The dashboard has no such file. Reload the page.');
    const compresses = response.req.acceptsEncodings('gzip') !== false;
    if (compresses) response.set('Content-Encoding', 'gzip');
    response.set({ ...SECURITY_HEADERS, 'Cache-Control': caching }).vary('Accept-Encoding');
    response.type(file.extension).send(compresses ? file.gzipped : file.plain);
  }

  async #get(path: string): Promise<DashboardFile | undefined> {
    this.#files ??= readBuild().catch((cause: unknown) => {
      this.#files = undefined;
      throw new ServiceUnavailableException('The dashboard is not built. Run "npm run build".', { cause });
    });
    return (await this.#files).get(path);
  }
}

async function readBuild(): Promise<Map<string, DashboardFile>> {
  const assets = await readdir(new URL('assets', BUILD));
  const files = new Map<string, DashboardFile>();
  for (const path of [PAGE, ...assets.map((name) => `assets/${name}`)]) {
    const plain = await readFile(new URL(path, BUILD));
    files.set(path, { extension: extname(path), plain, gzipped: await promisify(gzip)(plain) });
  }
  return files;
}
