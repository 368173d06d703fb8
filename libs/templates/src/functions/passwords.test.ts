import { compareSync } from 'bcryptjs';
import { expect, test } from 'vitest';
import { base64, keys, lookupIn, object, render, renderField } from '../../test/cluster.js';
import { compileText, decrypt } from '../index.js';

const entry = (user, password, owner = 'c1/web') =>
  renderField(`{{ htpasswd "${user}" "${password}" }}`, 'managed', { owner });

test('htpasswd gives a hash of the password, and the same one every time', async () => {
  const line = await entry('ada', 'pässword');
  expect(line).toMatch(/^ada:\$2a\$10\$[./\w]{53}$/);
  expect(compareSync('pässword', line.slice(4))).toBe(true);
  // A change here would rewrite the Secret on every cluster at an upgrade.
  expect(line).toMatchInlineSnapshot(`"ada:$2a$10$/.tBoidDih16mfs7XjLlLu.3pOFlcyhAVNJF1r4.By7cexR92dTK2"`);
});

test('the salt differs by policy and by user, and says nothing of the password', async () => {
  const salt = async (...args) => (await entry(...args)).split('$')[3].slice(0, 22);
  const usual = await salt('ada', 'pässword');
  expect(await salt('ada', 'other')).toBe(usual);
  expect(await salt('bob', 'pässword')).not.toBe(usual);
  expect(await salt('ada', 'pässword', 'c2/web')).not.toBe(usual);
});

test("on the hub, the hash of a Secret's value is encrypted, and is no random value", async () => {
  const lookup = lookupIn([object('Secret', 'db', { data: { password: base64('pässword') } })]);
  const template = { field: '{{hub fromSecret "" "db" "password" | b64dec | bcrypt hub}}' };
  const { value, volatile } = await render(template, 'hub', { lookup });
  expect(compareSync('pässword', decrypt(value.field, keys))).toBe(true);
  expect(volatile).toBe(false);
});

test('encryptAES gives the same text for the same input, and another IV for another', async () => {
  const encrypted = (text) => renderField(`{{ encryptAES "key" "${text}" }}`, 'managed');
  expect(await encrypted('a')).toBe(await encrypted('a'));
  expect((await encrypted('a')).slice(0, 20)).not.toBe((await encrypted('b')).slice(0, 20));
});

test.each([
  ['{{ htpasswd "a:b" "p" }}', 'may not hold a colon'],
  ['{{ bcrypt (repeat 73 "a") }}', 'at most 72 bytes'],
  ['{{ derivePassword 1 "huge" "p" "u" "s" }}', 'use maximum, long'],
  ['{{ encryptAES "right" "text" | decryptAES "wrong" }}', 'the password is wrong'],
  ['{{ range until 25 }}{{ bcrypt "same" }}{{ end }}', 'more than 1000000 steps'],
])('%s fails', async (template, message) => {
  await expect(renderField(template, 'managed')).rejects.toThrow(message);
});

test('text that cannot pause has no slow hashes', () => {
  expect(() => compileText('{{ bcrypt "p" }}')).toThrow("works only in a policy's templates");
});

test.each([
  [1, 'long', 'WigaLerc3-Zakb'],
  [2, 'long', 'Pojp8!JaslMoyu'],
  [3, 'long', 'YoquQahuPawf7,'],
  [1, 'maximum', 'xH^X!^XtjfIub%PlBj3$'],
  [1, 'medium', 'WigVuc4/'],
  [1, 'short', 'Wig0'],
  [1, 'basic', 'xg70ZOh0'],
  [1, 'pin', '1770'],
])('derivePassword %d %s gives what Helm 4.2 gave', async (counter, type, expected) => {
  const template = `{{ derivePassword ${counter} "${type}" "tranché" "ada" "hub.example" | b64enc }}`;
  expect(await renderField(template, 'managed')).toBe(base64(expected));
});
