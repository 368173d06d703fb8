import { parseDurationMs, type CertificatePolicySpec } from '#api';
import { compileRegex, RegexTooLargeError, type Regex } from '#api/regex';
import { PolicyFault } from '../findings.js';
import type { Certificate } from './certificate.js';

const DEFAULT_MINIMUM_DURATION = '672h';

/** One way in which a certificate can violate a policy. The texts are OCM's. */
export interface Rule {
  /** Follows the number of certificates in the policy's message. */
  summary: string;
  /** The time from which the certificate breaks the rule: -Infinity if it always has, Infinity if never. */
  brokenFromMs: (certificate: Certificate) => number;
  /** Follows the Secret's name in a namespace's message. */
  detail: (certificate: Certificate) => string;
}

type Applies = (certificate: Certificate) => boolean;
type DurationField = `${'minimum' | 'maximum'}${'' | 'CA'}Duration`;

export function rulesOf(given: CertificatePolicySpec): Rule[] {
  const spec = { ...given, minimumDuration: given.minimumDuration || DEFAULT_MINIMUM_DURATION };
  const limit = (name: DurationField): number | undefined => {
    const text = spec[name];
    return text
      ? (parseDurationMs(text) ?? fail(`spec.${name} is "${text}"; write a duration such as 720h`))
      : undefined;
  };
  /** A CA certificate falls under the general limit unless it has one of its own. */
  const pair = (bound: 'minimum' | 'maximum', rule: typeof expiryRule): Rule[] => {
    const [generalMs, caMs] = [limit(`${bound}Duration`), limit(`${bound}CADuration`)];
    return [
      ...(generalMs === undefined
        ? []
        : [rule('certificates', generalMs, ({ ca }) => !ca || caMs === undefined)]),
      ...(caMs === undefined ? [] : [rule('CA certificates', caMs, ({ ca }) => ca)]),
    ];
  };
  return [...pair('minimum', expiryRule), ...pair('maximum', lifetimeRule), nameRule(spec)];
}

function expiryRule(noun: string, limitMs: number, applies: Applies): Rule {
  return {
    summary: `${noun} expire in less than ${goDuration(limitMs)}`,
    brokenFromMs: (certificate) => (applies(certificate) ? certificate.expiresAtMs - limitMs : Infinity),
    detail: (certificate) => `expires in ${expiration(certificate)}`,
  };
}

function lifetimeRule(noun: string, limitMs: number, applies: Applies): Rule {
  return {
    summary: `${noun} exceed the maximum duration of ${goDuration(limitMs)}`,
    brokenFromMs: (certificate) =>
      applies(certificate) && certificate.lifetimeMs > limitMs ? -Infinity : Infinity,
    detail: ({ lifetimeMs }) => `duration too long ${goDuration(lifetimeMs)}`,
  };
}

function nameRule(spec: CertificatePolicySpec): Rule {
  const [allowed, disallowed] = [pattern(spec, 'allowedSANPattern'), pattern(spec, 'disallowedSANPattern')];
  const offends = (name: string): boolean =>
    allowed?.matcher(name).find() === false || disallowed?.matcher(name).find() === true;
  const patterns = [
    allowed && `Allowed: ${spec.allowedSANPattern}`,
    disallowed && `Disallowed: ${spec.disallowedSANPattern}`,
  ]
    .filter(Boolean)
    .join(' ');
  return {
    summary: `certificates defined SAN entries do not match pattern ${patterns}`,
    brokenFromMs: ({ dnsNames }) => (dnsNames.some(offends) ? -Infinity : Infinity),
    detail: () => `SAN entry found not matching pattern ${patterns}`,
  };
}

function pattern(
  spec: CertificatePolicySpec,
  name: `${'' | 'dis'}allowedSANPattern`,
): Regex['program'] | undefined {
  const source = spec[name];
  try {
    return source ? compileRegex(source).program : undefined;
  } catch (error) {
    if (error instanceof RegexTooLargeError) return fail(`spec.${name}: ${error.message}`);
    return fail(`spec.${name} is not a regular expression: ${(error as Error).message}`);
  }
}

function fail(message: string): never {
  throw new PolicyFault('Invalid policy', message);
}

export function expiration({ expiresAtMs }: Certificate): string {
  return new Date(expiresAtMs).toISOString().replace('.000Z', 'Z');
}

/** As Go prints it: `300h0m0s`, `1m30s`. */
function goDuration(durationMs: number): string {
  const [hours, minutes] = [Math.floor(durationMs / 3_600_000), Math.floor(durationMs / 60_000) % 60];
  return `${hours ? `${hours}h` : ''}${hours || minutes ? `${minutes}m` : ''}${(durationMs % 60_000) / 1000}s`;
}
