import {
  compareNames,
  KINDS,
  matchesSelector,
  type CertificatePolicy,
  type CertificatePolicyStatus,
} from '#api';
import type { Evaluated, EvaluationOptions, Interrupted } from '../evaluation.js';
import { PolicyFault } from '../findings.js';
import { isRefusal, type ClusterReader } from '../port.js';
import { truncate } from '../report/messages.js';
import type { Verdict } from '../status.js';
import { findNamespaces } from '../targets/namespaces.js';
import { readCertificate, type Certificate } from './certificate.js';
import { expiration, rulesOf, type Rule } from './rules.js';

const NS_PER_MS = 1e6;
const HOUR_MS = 3_600_000;

export interface CertificatesEvaluated extends Pick<
  Evaluated,
  'outcome' | 'compliant' | 'messages' | 'cannotBeApplied'
> {
  status: CertificatePolicyStatus;
  /** When the next certificate will come too close to its expiry. */
  changesAt?: Date;
}

export type CertificateEvaluation = CertificatesEvaluated | Pick<Interrupted, 'outcome' | 'error'>;

type Details = NonNullable<CertificatePolicyStatus['compliancyDetails']>;

/** Evaluates a CertificatePolicy. It only reports, whatever its `remediationAction`. */
export async function evaluateCertificates(
  { spec }: CertificatePolicy,
  reader: ClusterReader,
  options: Pick<EvaluationOptions, 'now'>,
): Promise<CertificateEvaluation> {
  try {
    const rules = rulesOf(spec);
    const byNamespace = new Map<string, Certificate[]>();
    for (const namespace of (await findNamespaces(spec.namespaceSelector, reader)) ?? []) {
      const certificates = (await reader.list(KINDS.Secret, namespace))
        .filter(({ metadata }) => matchesSelector({ matchLabels: spec.labelSelector }, metadata.labels))
        .flatMap((secret) => readCertificate(secret) ?? [])
        .sort((a, b) => compareNames(a.secretName, b.secretName));
      byNamespace.set(namespace, certificates);
    }
    return judge(byNamespace, rules, options.now().getTime());
  } catch (error) {
    if (!(error instanceof PolicyFault) && !isRefusal(error))
      return { outcome: 'interrupted', error: error as Error };
    return { ...result('NonCompliant', error.message, {}), cannotBeApplied: true };
  }
}

function judge(byNamespace: Map<string, Certificate[]>, rules: Rule[], nowMs: number): CertificatesEvaluated {
  if (byNamespace.size === 0) return result('Compliant', 'No namespaces matched the namespace selector.', {});
  const all = [...byNamespace.values()].flat();
  const violations = rules.flatMap((rule) => {
    const names = all
      .filter((certificate) => rule.brokenFromMs(certificate) <= nowMs)
      .map(({ namespace, secretName }) => `${namespace}:${secretName}`);
    return names.length > 0 ? [`${names.length} ${rule.summary}: ${names.join(', ')}`] : [];
  });
  const details = Object.fromEntries(
    [...byNamespace].map(([namespace, certificates]) => [
      namespace,
      detailsOf(namespace, certificates, rules, nowMs),
    ]),
  );
  const nextMs = all
    .flatMap((certificate) => rules.map((rule) => rule.brokenFromMs(certificate)))
    .reduce((soonest, timeMs) => (timeMs > nowMs ? Math.min(soonest, timeMs) : soonest), Infinity);
  return {
    ...(violations.length > 0
      ? result('NonCompliant', violations.join('; '), details)
      : result('Compliant', 'All evaluated certificates are compliant', details)),
    changesAt: nextMs < Infinity ? new Date(nextMs) : undefined,
  };
}

function detailsOf(
  namespace: string,
  certificates: Certificate[],
  rules: Rule[],
  nowMs: number,
): Details[string] {
  const broken = (certificate: Certificate): Rule[] =>
    rules.filter((rule) => rule.brokenFromMs(certificate) <= nowMs);
  const offenders = certificates.filter((certificate) => broken(certificate).length > 0);
  const heading = `Found ${offenders.length} non compliant certificates in the namespace ${namespace}.\n`;
  if (offenders.length === 0) return { message: heading };

  const lines = offenders.flatMap((certificate) =>
    broken(certificate).map((rule) => `${certificate.secretName} ${rule.detail(certificate)}\n`),
  );
  const rows = offenders.map((certificate) => ({
    secretName: certificate.secretName,
    expiration: expiration(certificate),
    // In whole hours, so that the status does not change with every evaluation.
    expiry: Math.floor((certificate.expiresAtMs - nowMs) / HOUR_MS) * HOUR_MS * NS_PER_MS,
    ca: certificate.ca,
    duration: certificate.lifetimeMs * NS_PER_MS,
    sans: certificate.dnsNames,
  }));
  return {
    nonCompliantCertificates: offenders.length,
    nonCompliantCertificatesList: Object.fromEntries(rows.map((row) => [row.secretName, row])),
    message: `${heading}List of non compliant certificates:\n${lines.join('')}`,
  };
}

function result(compliant: Verdict, text: string, compliancyDetails: Details): CertificatesEvaluated {
  const messages = [truncate(`${compliant}; ${text}`)];
  return {
    outcome: 'evaluated',
    compliant,
    messages,
    status: { compliant, compliancyDetails },
    cannotBeApplied: false,
  };
}
