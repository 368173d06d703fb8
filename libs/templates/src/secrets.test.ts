import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { base64, keys, lookupIn, object, render, renderField, renderRaw } from '../test/cluster.js';
import { decrypt, encrypt, LookupRefusedError } from './index.js';

const MARKER = 'marker-7391';
const AWKWARD = `it's "a" {{ fail }} # b: \\n\n  and\nmore\n`;
const data = {
  k: base64(MARKER),
  awkward: base64(AWKWARD),
  pin: base64('7391'),
  json: base64(`{"${MARKER}":1}`),
  binary: '/+7dAA==',
};
const annotations = {
  'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ stringData: { k: MARKER } }),
};
const secret = object('Secret', 's', { data }, { annotations });
const lookup = lookupIn([secret]);

const FOUND = '(lookup "v1" "Secret" "" "s")';
const PLAIN = '(fromSecret "" "s" "k" | b64dec)';
const hub = (actions: string) =>
  actions
    .split(' ; ')
    .map((action) => `{{hub ${action} hub}}`)
    .join('');
const managed = (actions: string) =>
  actions
    .split(' ; ')
    .map((action) => `{{ ${action} }}`)
    .join('');

function expectNoMarker(anything: unknown) {
  const text = inspect(anything, { depth: null }).replace(/\$ocm_encrypted:[\w+/=]+|\n\s+at .*/g, '');
  expect(text).not.toMatch(new RegExp(`marker|7391|${data.k}`, 'i'));
}

describe('what the hub prints of a Secret is encrypted, and the cluster gets the plaintext', () => {
  test.each([
    ['fromSecret "" "s" "k"', data.k],
    [`${FOUND}.data.k`, data.k],
    [`${FOUND}.data.k | protect`, data.k],
    ['fromSecret "" "s" "k" | base64dec | protect', MARKER],
    ['fromSecret "" "s" "awkward" | base64dec | protect', AWKWARD],
    ['fromSecret "" "s" "awkward" | base64dec', AWKWARD],
    ['fromSecret "" "s" "binary" | b64dec | b64enc', data.binary],
    ['fromSecret "" "s" "pin" | b64dec | atoi | add 0', '7391'],
    [`printf "user:%s@host" ${PLAIN} | upper`, `USER:${MARKER.toUpperCase()}@HOST`],
    [`range splitList "-" ${PLAIN} ; . ; " " ; end`, 'marker 7391 '],
    [`$d := dict ; $outer := list $d ; $_ := set $d "a" ${PLAIN} ; toJson $outer`, `[{"a":"${MARKER}"}]`],
    [`$d := dict ; $_ := merge $d ${FOUND} ; dig "data" "k" "" $d`, data.k],
    [`range $key, $_ := dict ${PLAIN} 1 ; $key ; end`, MARKER],
    ['fromSecret "" "s" "json" | b64dec | fromJson | keys | first', MARKER],
    [`define "show" ; . ; end ; template "show" ${PLAIN}`, MARKER],
    [`range until 11 ; index ${PLAIN} . | printf "%c" ; end`, MARKER],
    ['(fromSecret "" "s" "pin" | b64dec | semver).Major', '7391'],
    [`values ${FOUND}.metadata.annotations | first`, Object.values(annotations)[0]],
    ['range (lookup "v1" "Secret" "" "").items ; .data.k ; end', data.k],
    [`pick ${FOUND}.data "k"`, `map[k:${data.k}]`],
  ])('%s', async (actions, plaintext) => {
    const sent = await render({ field: hub(actions) }, 'hub', { lookup });
    expect(sent).toMatchObject({ encrypted: true, sensitive: true });
    expectNoMarker(sent.value);
    expect(await render(sent.value, 'managed')).toMatchObject({
      value: { field: plaintext },
      sensitive: true,
    });
  });

  test('copySecretData encrypts each value', async () => {
    const sent = await render({ data: hub('copySecretData "" "s"') }, 'hub', { lookup });
    expect(sent.value).toMatchObject({ data: { k: encrypt(data.k, keys) } });
    expect((await render(sent.value, 'managed')).value).toEqual({ data });
  });

  test.each([
    [`{{ "${hub('fromSecret "" "s" "awkward" | b64dec')}" | b64enc }}`, data.awkward],
    [`{{ ${hub(`quote ${PLAIN}`)} | upper }}`, MARKER.toUpperCase()],
    [`{{ "${hub('fromSecret "" "s" "pin" | b64dec')}" | toInt }}`, 7391],
  ])('inside a managed action: %s', async (template, expected) => {
    const sent = await renderField(template, 'hub', { lookup });
    expectNoMarker(sent);
    expect(await renderField(sent as string, 'managed')).toBe(expected);
  });

  test('in raw text', async () => {
    const raw = [
      `- plain: ${hub('fromSecret "" "s" "pin" | b64dec')}`,
      `  quoted: '${hub('fromSecret "" "s" "awkward" | b64dec')}'`,
      '  data:',
      `    ${hub(`${FOUND}.data | toYaml | autoindent`)}`,
    ].join('\n');
    const sent = (await renderField(raw, 'hub', { lookup })) as string;
    expectNoMarker(sent);
    expect((await renderRaw(sent)).value).toEqual([{ plain: 7391, quoted: AWKWARD, data }]);
  });

  test("a Secret's name, keys and existence stay readable, and need no key", async () => {
    const actions = `if ${FOUND} ; ${FOUND}.metadata.name ; end ; hasKey ${FOUND}.data "k" ; keys ${FOUND}.data | first`;
    expect(await renderField(hub(actions), 'hub', { lookup, keys: undefined })).toBe('strueawkward');
  });

  test.each([
    [hub('fromSecret "" "s" "pin" | b64dec | toInt'), 'apply toInt on the cluster'],
    [hub(`${FOUND}.data | toJson | toLiteral`), 'apply toLiteral on the cluster'],
    [hub('fromSecret "" "s" "binary" | b64dec'), 'keep it in base64'],
    [hub(`lookup "v1" "ConfigMap" "" ${PLAIN}`), 'a look-up cannot use a value from a Secret'],
    [hub(`lookup "v1" "ConfigMap" "" "" "a=b" ${PLAIN}`), 'a look-up cannot use a value from a Secret'],
  ])('what cannot travel encrypted is refused: %s', async (template, message) => {
    await expect(renderField(template, 'hub', { lookup })).rejects.toThrow(message);
  });

  test('with no key, nothing is printed', async () => {
    await expect(renderField(hub(PLAIN), 'hub', { lookup, keys: () => undefined })).rejects.toThrow(
      'no encryption key',
    );
  });
});

describe('no error quotes a secret', () => {
  const failing = [
    `fail ${PLAIN}`,
    `fail (upper ${PLAIN})`,
    `fail (toJson ${FOUND})`,
    `semver ${PLAIN}`,
    `mustToDate "2006" ${PLAIN}`,
    `mustRegexMatch (print "(" ${PLAIN}) ""`,
    `fromYaml (print "*" ${PLAIN})`,
    `range ${PLAIN} ; end`,
    `index (list) (fromSecret "" "s" "pin" | b64dec | atoi)`,
    `fromConfigMap "" ${PLAIN} "k"`,
  ];
  const failure = (rendering: Promise<unknown>) =>
    rendering.then(
      () => expect.unreachable(),
      (error) => {
        expect(error.name).toBe('TemplateError');
        return error;
      },
    );

  test.each(failing)('%s', async (actions) => {
    expectNoMarker(await failure(renderField(hub(actions), 'hub', { lookup })));
    expectNoMarker(await failure(renderField(managed(actions), 'managed', { lookup })));
  });

  test.each([
    ['output that is not YAML', `- *{{ ${PLAIN} }}`],
    ['a Secret that the policy spells out', `- kind: Secret\n  k: ${MARKER}: {{ 1 }}`],
    ['copied data', '{{ fail (copySecretData "" "s") }}'],
    ['a decrypted literal', `{{ fail "${encrypt(MARKER, keys)}" }}`],
    ['decrypted text', `- a: b: ${encrypt(MARKER, keys)}`],
    ['the object at hand', '{{ fail .Object.data.k }}'],
  ])('%s', async (_name, text) => {
    expectNoMarker(await failure(renderRaw(text, { lookup, context: { Object: secret } })));
  });

  test.each([Error, LookupRefusedError])("nor a port's %o", async (Failure) => {
    const list = ({ labelSelector }: { labelSelector: string }) => Promise.reject(new Failure(labelSelector));
    const error = await renderRaw(`{{ lookup "v1" "Pod" "" "" ${PLAIN} }}`, {
      lookup: { ...lookup, list },
    }).catch((thrown) => thrown);
    expect(error.name).toBe(Failure === Error ? 'Error' : 'TemplateError');
    expectNoMarker(error);
  });

  test('but other errors keep their details', async () => {
    await expect(renderRaw(managed(`$s := ${PLAIN} ; fail "plain"`), { lookup })).rejects.toThrow(
      'fail: plain',
    );
  });
});

describe('encryption', () => {
  const other = Buffer.alloc(32, 9);

  test("has OCM's format", () => {
    // printf hello | openssl enc -aes-256-cbc -base64 -K 0101...01 -iv 0202...02
    expect(encrypt('hello', keys)).toBe('$ocm_encrypted:qvegscXU1LjIq+qokewnVQ==');
    expect(encrypt('', keys)).toBe('');
  });

  test('tries the previous key second', () => {
    expect(decrypt(encrypt('a', keys), { ...keys, key: other, previousKey: keys.key })).toBe('a');
  });

  test('never takes garbage for plaintext under a wrong key', () => {
    for (let index = 0; index < 2000; index++) {
      expect(() => decrypt(encrypt(`value ${index}`, keys), { ...keys, key: other })).toThrow(
        'does not match',
      );
    }
  });

  test.each(['', '/path', 'abcd', '=', '==x', 'x'.repeat(70)])(
    'tells ciphertext from the text %j after it',
    (suffix) => {
      for (const plaintext of [5, 20, 40, 90].map((length) => 'p'.repeat(length))) {
        expect(decrypt(`a ${encrypt(plaintext, keys)}${suffix}`, keys)).toBe(`a ${plaintext}${suffix}`);
      }
    },
  );

  test('ciphertext that a look-up brings in is left alone', async () => {
    const foreign = encrypt('theirs', keys);
    const lookup = lookupIn([object('ConfigMap', 'c', { data: { k: foreign } })]);
    const { value } = await render(
      { a: '{{ fromConfigMap "" "c" "k" }}', b: encrypt('ours', keys) },
      'managed',
      { lookup },
    );
    expect(value).toEqual({ a: foreign, b: 'ours' });
  });
});
