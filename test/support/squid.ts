import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort, type Sandbox } from '#sandbox';
import { SQUID } from './programs.js';

/** Only the proxy can resolve it, to this machine. So whoever reaches it has gone through the proxy. */
export const BEHIND_PROXY = 'behind-proxy.invalid';

/** A real Squid that wants a password, and opens tunnels to `BEHIND_PROXY` and to nothing else. */
export async function startSquid(sandbox: Sandbox) {
  // Started by root it becomes another user, who cannot enter the sandbox's folder.
  const folder = mkdtempSync(join(tmpdir(), 'tranche-squid-'));
  chmodSync(folder, 0o777);
  sandbox.defer(() => rmSync(folder, { recursive: true, force: true }));
  const save = (name: string, text: string) => {
    writeFileSync(join(folder, name), `${text}\n`);
    chmodSync(join(folder, name), 0o755);
    return join(folder, name);
  };
  const port = await freePort();
  const login = 'while read -r line; do [ "$line" = "me hu%20sh" ] && echo OK || echo ERR; done';
  const configuration = `
    http_port 127.0.0.1:${port}
    hosts_file ${save('hosts', `127.0.0.1 ${BEHIND_PROXY}`)}
    auth_param basic program /bin/sh ${save('login', login)}
    acl known proxy_auth REQUIRED
    acl behind dstdomain -n ${BEHIND_PROXY}
    http_access deny !known
    http_access allow CONNECT behind
    http_access deny all
    logformat brief %rm %ru %>Hs
    access_log stdio:${folder}/access.log brief
    cache_log ${folder}/cache.log
    pid_filename none
    visible_hostname squid
    pinger_enable off
    max_filedescriptors 1024`;
  await sandbox.start({
    name: 'squid',
    command: SQUID!,
    args: ['-N', '-d1', '-f', save('squid.conf', configuration)],
    async isReady() {
      const socket = connect(port, '127.0.0.1');
      await once(socket, 'connect');
      return !!socket.destroy();
    },
  });
  return {
    address: `127.0.0.1:${port}`,
    url: `http://me:hu%20sh@127.0.0.1:${port}`,
    /** Such as `CONNECT host:443 200`. A tunnel shows once it has closed. */
    requests: () => readFileSync(join(folder, 'access.log'), 'utf8').match(/^CONNECT .*/gm) ?? [],
  };
}
