import { enforces, stampOf, type Policy, type PolicyStatus, type TemplateDetails } from '#api';
import { OCM_AGENT } from '../capabilities.js';
import { RECEIPT_ANNOTATION, receiptOf, type Receipt } from '../receipt.js';
import { nameOf, NO_TOKENS, readEcho, refusesTokens, type Echo } from './echo.js';
import { readMessage, tokenOf, withoutTokens } from './token.js';
import { isWitness } from './witness.js';

/** `echo` and `refusesTokens` are never stored. */
export type PlainStatus = PolicyStatus & { echo?: Echo; refusesTokens?: boolean };

/**
 * A replica as all but the transport read it: with no token and no witness, and with a report of OCM's agent in the
 * form that Tranche's would have. Reading one twice changes nothing more.
 */
export function plainReplica(replica: Policy): Policy & { status?: PlainStatus } {
  const { metadata, spec, status } = replica;
  if (status && 'echo' in status) return replica;
  const isOcms = status !== undefined && isOcmReport(status);
  // Parsing every receipt would cost more than all the rest of a replica's event.
  const receipt = metadata.annotations?.[RECEIPT_ANNOTATION]?.includes('"tokens"') && receiptOf(metadata);
  if (!receipt) return isOcms ? { ...replica, status: { ...status, agent: OCM_AGENT } } : replica;

  const plain = withoutTokens(spec);
  if (!status) return { ...replica, spec: plain };
  const witness = spec['policy-templates'].find(({ objectDefinition }) => isWitness(objectDefinition));
  const details = status.details
    ?.filter(({ templateMeta }) => !witness || templateMeta?.name !== nameOf(witness))
    .map(plainDetail);
  const report = isOcms ? reportOf(replica, status, receipt, enforces(plain)) : status;
  return { ...replica, spec: plain, status: { ...report, details } };
}

function reportOf(
  replica: Policy,
  { compliant, details = [] }: PolicyStatus,
  { tokens, generation, askedAtMs }: Receipt,
  isEnforcing: boolean,
): PlainStatus {
  const stamp = stampOf(replica) ?? '';
  const isEdited = (replica.metadata.generation ?? 1) > generation;
  let echo: Echo = {};
  if (tokens === 'Refused') echo = { received: true, silence: { message: NO_TOKENS } };
  else if (!isEdited)
    echo = readEcho(replica.spec['policy-templates'], details, tokenOf(stamp, askedAtMs), isEnforcing);
  return {
    agent: OCM_AGENT,
    lastReplicated: echo.compliant && stamp,
    compliant: echo.stale ? undefined : (echo.compliant ?? compliant),
    health: echo.health?.state,
    healthMessage: echo.health?.message,
    echo,
    refusesTokens: refusesTokens(details),
  };
}

/** It replaces the whole status with the two fields that it knows, so nothing of an earlier agent's is left. */
function isOcmReport({ lastReplicated, agent, rolloutStatus, compliant, details }: PolicyStatus): boolean {
  return (lastReplicated ?? agent ?? rolloutStatus) === undefined && (compliant ?? details) !== undefined;
}

function plainDetail(detail: TemplateDetails): TemplateDetails {
  const history = detail.history?.map((entry) => ({
    ...entry,
    message: entry.message && readMessage(entry.message).text,
  }));
  return { ...detail, history };
}
