import { expect, it } from 'vitest';
import { ExecPlugin } from './exec-plugin.js';

const shell = (script) =>
  new ExecPlugin({ command: 'sh', args: ['-c', script], interactiveMode: 'Never' }, {});
/** Each run gives another token. */
const issuing = (fields = '') => shell(`echo '{"status":{${fields}"token":"'$$'"}}'`);

it('runs once for all who wait, and again only when the credential was refused', async () => {
  const plugin = issuing();
  const [first, second] = await Promise.all([plugin.credential(), plugin.credential()]);
  expect([second, await plugin.credential()]).toEqual([first, first]);
  plugin.forget();
  expect(await plugin.credential()).not.toEqual(first);
});

it('runs again when the credential has expired', async () => {
  const plugin = issuing('"expirationTimestamp":"2001-01-01T00:00:00Z",');
  expect(await plugin.credential()).not.toEqual(await plugin.credential());
});

it.each([
  [shell('exit 3'), /^its plug-in sh ended with 3$/],
  [shell('echo hush'), /^its plug-in sh printed no ExecCredential$/],
  [shell('echo null'), /^its plug-in sh printed no ExecCredential$/],
  [new ExecPlugin({ command: './absent', installHint: 'Install it.' }, {}), /absent \(ENOENT\)\. Install it/],
])('says what went wrong, and quotes no output: %#', async (plugin, message) => {
  await expect(plugin.credential()).rejects.toThrow(message);
});
