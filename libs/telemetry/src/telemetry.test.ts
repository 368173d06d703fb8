import { expect, it } from 'vitest';
import { countApiRequests, createLogger, Metrics } from './index.js';

it('logs an error without what a client attached to it', () => {
  const lines = [];
  const log = createLogger({ name: 'test', destination: { write: (line) => lines.push(JSON.parse(line)) } });
  log.warn({ err: Object.assign(new Error('refused'), { command: ['AUTH', 'secret'] }) }, 'failed');
  expect(lines).toEqual([
    { level: 'warn', time: expect.any(String), name: 'test', err: 'refused', msg: 'failed' },
  ]);
});

it('drops the series of a collected gauge when their subject is gone', async () => {
  const metrics = new Metrics();
  let policy = 'old';
  metrics.gauge({
    name: 'g',
    help: 'g',
    labelNames: ['policy'],
    collect: (gauge) => gauge.set({ policy }, 1),
  });
  expect(await metrics.render()).toContain('old');
  policy = 'new';
  expect(await metrics.render()).not.toContain('old');
});

it('counts accepted writes, and errors other than not found and conflict', async () => {
  const metrics = new Metrics();
  const count = countApiRequests(metrics);
  for (const status of [200, 404, 409, 500]) count({ verb: 'patch', resource: 'policies', status });
  count({ verb: 'list', resource: 'policies', status: 200 });
  expect((await metrics.render()).match(/^tranche_api_(writes|errors).*/gm)).toEqual([
    'tranche_api_writes_total{resource="policies"} 1',
    'tranche_api_errors_total{code="500"} 1',
  ]);
});
