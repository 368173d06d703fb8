import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { clusterOf, core } from '../../test/builders.js';
import { evaluateCertificates } from './evaluate.js';

const DAY_MS = 86_400_000;
// The leaf lives for 90 days and names web.example.com and *.example.org. The CA lives for ten years.
const [leaf, ca] = ['leaf', 'ca'].map((name) =>
  readFileSync(new URL(`../../test/certificates/${name}.pem`, import.meta.url), 'utf8'),
);
const issuedMs = Date.parse(new X509Certificate(leaf).validFrom);
const cluster = clusterOf([
  { ...core('Secret', 'web', '{metadata: {labels: {app: web}}}'), stringData: { 'tls.crt': leaf + ca } },
  {
    ...core('Secret', 'root', '{metadata: {labels: {certificate_key_name: ca.crt}}}'),
    stringData: { 'ca.crt': ca },
  },
  core('Secret', 'junk', '{stringData: {tls.crt: not a certificate}}'),
]);
const onDay = (day, spec) =>
  evaluateCertificates({ spec: { namespaceSelector: { include: ['default'] }, ...spec } }, cluster, {
    now: () => new Date(issuedMs + day * DAY_MS),
  });
const COMPLIANT = 'Compliant; All evaluated certificates are compliant';

// prettier-ignore
it.each([
  [0, {}, COMPLIANT],
  [70, {}, 'NonCompliant; 1 certificates expire in less than 672h0m0s: default:web'],
  [70, { minimumDuration: '24h' }, COMPLIANT],
  [0, { minimumCADuration: '90000h' }, 'NonCompliant; 1 CA certificates expire in less than 90000h0m0s: default:root'],
  [0, { maximumDuration: '90m' }, 'NonCompliant; 2 certificates exceed the maximum duration of 1h30m0s: default:root, default:web'],
  [0, { maximumDuration: '2160h', maximumCADuration: '87600h' }, COMPLIANT],
  [0, { maximumDuration: '2160h', labelSelector: { app: 'web' } }, COMPLIANT],
  [0, { allowedSANPattern: 'example' }, COMPLIANT],
  [0, { allowedSANPattern: 'com$' }, 'NonCompliant; 1 certificates defined SAN entries do not match pattern Allowed: com$: default:web'],
  [0, { disallowedSANPattern: '[*]' }, 'NonCompliant; 1 certificates defined SAN entries do not match pattern Disallowed: [*]: default:web'],
  [70, { namespaceSelector: {} }, 'Compliant; No namespaces matched the namespace selector.'],
])('on day %i with %j', async (day, spec, message) => {
  expect((await onDay(day, spec)).messages).toEqual([message]);
});

it('says when time alone will change the verdict', async () => {
  expect((await onDay(0, { minimumDuration: '240h' })).changesAt).toEqual(new Date(issuedMs + 80 * DAY_MS));
});

it('lists the offenders by namespace', async () => {
  expect((await onDay(70, {})).status.compliancyDetails.default).toMatchObject({
    nonCompliantCertificates: 1,
    nonCompliantCertificatesList: { web: { ca: false, sans: ['web.example.com', '*.example.org'] } },
  });
});

it.each([{ minimumDuration: '30d' }, { allowedSANPattern: '(' }])('cannot apply %j', async (spec) => {
  expect(await onDay(0, spec)).toMatchObject({
    cannotBeApplied: true,
    messages: [expect.stringContaining(`NonCompliant; spec.${Object.keys(spec)[0]} is`)],
  });
});
