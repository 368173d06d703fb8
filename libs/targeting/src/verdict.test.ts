import { expect, it } from 'vitest';
import { readVerdict } from './verdict.js';

const message = 'Compliant; under way: OLM has yet to upgrade db.v1 to db.v2; the policy spec is valid';
const status = {
  lastReplicated: 'stamp',
  compliant: 'Compliant',
  rolloutStatus: 'Progressing',
  agent: { version: '0.2.0', capabilities: ['operators'] },
  details: [{ templateMeta: { name: 'db' }, compliant: 'Compliant', history: [{ message }] }],
};
const verdictOn = (change) => readVerdict({ spec: {}, status: { ...status, ...change } }, 'stamp', true);

it('passes no Compliant cluster whose operator is still being upgraded, even with health off', () => {
  expect(verdictOn({})).toMatchObject({ outcome: 'NotYetHealthy', template: 'db', message });
});

it.each([
  ['the upgrade has ended', { rolloutStatus: 'Succeeded' }],
  ['only a health that no longer counts held it', { health: 'Progressing' }],
  ['its agent is read by compliance alone', { agent: undefined }],
])('passes one when %s', (_, change) => {
  expect(verdictOn(change).outcome).toBe('Succeeded');
});
