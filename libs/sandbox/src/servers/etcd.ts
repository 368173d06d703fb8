import { freePort, LOOPBACK } from '../ports.js';
import type { Sandbox } from '../sandbox.js';
import type { Service } from '../service.js';
import { resolveTool } from '../tools/resolve.js';
import { answersOk } from './probes.js';

const QUOTA_BYTES = 8 * 2 ** 30;

export interface Etcd {
  endpoint: string;
  service: Service;
  dataDirectory: string;
  /** The flags that a restore needs to make this member again. */
  memberFlags: string[];
}

/** One etcd can hold several clusters: each API server keeps to a prefix of its own. */
export async function startEtcd(sandbox: Sandbox): Promise<Etcd> {
  const endpoint = `http://${LOOPBACK}:${await freePort()}`;
  const peer = `http://${LOOPBACK}:${await freePort()}`;
  const dataDirectory = sandbox.newDirectory('etcd');
  const memberFlags = [
    `--data-dir=${dataDirectory}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
  ];
  const service = await sandbox.start({
    name: 'etcd',
    command: await resolveTool('etcd'),
    args: [
      ...memberFlags,
      `--listen-client-urls=${endpoint}`,
      `--advertise-client-urls=${endpoint}`,
      `--listen-peer-urls=${peer}`,
      `--quota-backend-bytes=${QUOTA_BYTES}`,
      '--unsafe-no-fsync',
      // A lone member still waits out an election before it serves.
      '--heartbeat-interval=20',
      '--election-timeout=100',
    ],
    // etcd 3.4 refuses to start on Arm without it.
    env: process.arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: 'arm64' } : {},
    isReady: () => answersOk(`${endpoint}/health`),
  });
  return { endpoint, service, dataDirectory, memberFlags };
}
