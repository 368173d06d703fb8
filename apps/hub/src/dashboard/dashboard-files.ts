import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { Injectable, ServiceUnavailableException } from '@nestjs/common';

/** Where the dashboard's build lies, seen from this file's. */
const BUILD = new URL('../../dashboard/', import.meta.url);

export const PAGE = 'index.html';

export interface DashboardFile {
  extension: string;
  plain: Buffer;
  gzipped: Buffer;
}

/** The built dashboard, read whole when first asked for. No request's path ever reaches the file system. */
@Injectable()
export class DashboardFiles {
  #files?: Promise<Map<string, DashboardFile>>;

  async get(path: string): Promise<DashboardFile | undefined> {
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
