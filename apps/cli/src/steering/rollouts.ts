import {
  KINDS,
  rolloutName,
  rolloutOwner,
  type Policy,
  type PolicyClusterStatus,
  type PolicyRollout,
  type PolicySet,
} from '#api';
import type { Connection } from '../connection.js';
import { CliError } from '../errors.js';
import { formatName, type Subject } from '../names.js';

export function rolloutRef({ namespace }: Connection, subject: Subject): { namespace: string; name: string } {
  return { namespace, name: rolloutName(subject.kind, subject.name) };
}

export async function readRollout(connection: Connection, subject: Subject): Promise<PolicyRollout> {
  const rollout = await connection.client.get<PolicyRollout>(
    KINDS.PolicyRollout,
    rolloutRef(connection, subject),
  );
  if (rollout === undefined) throw noRollout(connection, subject);
  return rollout;
}

export function noRollout({ namespace }: Connection, subject: Subject): CliError {
  const aside = subject.kind === 'PolicySet' ? ' A set has one only if it has a rolloutStrategy.' : '';
  return new CliError(
    `${formatName(subject)} has no rollout in namespace ${namespace}.${aside} See "tranche list -A".`,
  );
}

/** The NAME to type for a PolicyRollout. */
export function nameOfRollout(rollout: string): string {
  const owner = rolloutOwner(rollout);
  return owner ? formatName(owner) : rollout;
}

/** The rows of a Policy's or a PolicySet's status. A large fleet has a row only for its worst clusters. */
export function clusterRows({ status = {} }: Policy | PolicySet): PolicyClusterStatus[] {
  return ('status' in status ? status.status : 'clusters' in status ? status.clusters : undefined) ?? [];
}
