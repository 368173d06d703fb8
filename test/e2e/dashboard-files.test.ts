import request from 'supertest';
import { expect, it } from 'vitest';
import { useHub } from '../support/index.js';

const world = useHub();
const get = (path) => request(world.hub.url).get(path);

it.each([
  '/',
  '/rollouts/policies/policy-web.v2/changes?wave=prod',
  '/clusters',
  '/clusters/edge-1',
  '/rules',
  '/audit',
])('serves the page at %s, with no token and a strict policy', async (path) => {
  const { text, headers } = await get(path).expect(200).expect('Content-Type', /html/);
  expect(text).toContain('<title>Tranche</title>');
  expect(headers['cache-control']).toBe('no-cache');
  expect(headers['content-security-policy']).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
  expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|data:|https?:/);
  await get(path).set('If-None-Match', headers.etag).expect(304);
});

it('lets a browser keep assets for good, and compresses them for one that asks', async () => {
  const [script] = /\/assets\/[^"]+\.js/.exec((await get('/')).text);
  const zipped = await get(script)
    .expect('Content-Encoding', 'gzip')
    .expect('Cache-Control', /immutable/);
  const plain = await get(script)
    .set('Accept-Encoding', 'identity')
    .expect('Content-Type', /javascript/);
  expect(plain.headers['content-encoding']).toBeUndefined();
  expect(Number(zipped.headers['content-length'])).toBeLessThan(Number(plain.headers['content-length']));
});

it.each([
  '/api/v1/nothing',
  '/readyzz',
  '/assets/gone.js',
  '/assets/..%2Findex.html',
  '/assets/..%2F..%2Fhub%2Findex.js',
])('answers %s with a problem document', async (path) => {
  const { status, type, headers } = await get(path);
  expect({ status, type }).toEqual({ status: 404, type: 'application/problem+json' });
  expect(headers['cache-control'] ?? '').not.toContain('immutable');
});

it.each([
  ['/rolouts', 404, 'text/html'],
  ['/clusters/%E0', 400, 'text/html'],
  ['/api/v1/nothing', 404, 'application/problem+json'],
])('answers a browser at %s with %i and %s', async (path, status, type) => {
  expect(await get(path).set('Accept', 'text/html,*/*;q=0.8')).toMatchObject({ status, type });
});
