import { send } from './client.js';
import { hubNowMs } from './clock.js';

const TIMEOUT_MS = 60_000;

/** Saves all pages of a CSV export as one file, or else nothing. A plain link could not carry the token. */
export async function downloadCsv(path: string, name: string): Promise<void> {
  const [route] = path.split('?');
  const pages: Blob[] = [];
  for (let next: string | undefined = path; next;) {
    const response = await send(next, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    pages.push(await response.blob());
    const query = /^<(\?[^>]*)>; rel="next"$/.exec(response.headers.get('link') ?? '')?.[1];
    next = query && route + query;
  }
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob(pages, { type: 'text/csv' }));
  link.download = `${name}-${new Date(hubNowMs()).toISOString().slice(0, 10)}.csv`;
  link.click();
  URL.revokeObjectURL(link.href);
}
