import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];

export interface AuditEvent {
  verb: string;
  requestURI: string;
  user: { username: string };
  objectRef?: { resource: string; subresource?: string; namespace?: string; name?: string };
  responseStatus?: { code: number };
  stageTimestamp: string;
}

/** One event for each finished request of anyone but the API server itself. */
export class AuditLog {
  constructor(private readonly directory: string) {}

  /** Writes the audit policy, and returns the API server's flags for it. */
  configure(): string[] {
    const policy = join(this.directory, 'audit-policy.json');
    writeFileSync(
      policy,
      JSON.stringify({
        apiVersion: 'audit.k8s.io/v1',
        kind: 'Policy',
        omitStages: ['RequestReceived', 'ResponseStarted'],
        rules: [{ level: 'None', users: ['system:apiserver'] }, { level: 'Metadata' }],
      }),
    );
    return [`--audit-policy-file=${policy}`, `--audit-log-path=${this.#file}`, '--audit-log-maxsize=4096'];
  }

  events(): AuditEvent[] {
    const wholeLines = readFileSync(this.#file, 'utf8').split('\n').slice(0, -1);
    return wholeLines.map((line) => JSON.parse(line) as AuditEvent);
  }

  /** Attempts to change something, refused ones included and dry runs not. */
  writesBy(username: string): AuditEvent[] {
    return this.events().filter(
      ({ user, verb, requestURI }) =>
        user.username === username && WRITES.includes(verb) && !requestURI.includes('dryRun='),
    );
  }

  get #file(): string {
    return join(this.directory, 'audit.log');
  }
}
