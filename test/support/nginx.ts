import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { freePort, resolveTool, type Sandbox } from '#sandbox';

/** A real nginx that ends TLS and passes WebSockets on, as an ingress does. Resolves to its port. */
export async function startNginx(
  sandbox: Sandbox,
  upstreams: string[],
  tls: { certFile: string; keyFile: string },
) {
  const [folder, port] = [sandbox.newDirectory('nginx'), await freePort()];
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (use) => `${use}_temp_path ${folder};`,
  );
  const configuration = `
    ${process.getuid() === 0 ? 'user root root;' : ''}
    daemon off; master_process off; pid ${folder}/pid; events {}
    http {
      access_log off; ${temporary.join(' ')}
      upstream gateways { ${upstreams.map((url) => `server ${new URL(url).host} max_fails=0;`).join(' ')} }
      server {
        listen 127.0.0.1:${port} ssl; ssl_certificate ${tls.certFile}; ssl_certificate_key ${tls.keyFile};
        location / {
          proxy_pass http://gateways; proxy_http_version 1.1;
          proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;
        }
      }
    }`;
  writeFileSync(join(folder, 'nginx.conf'), configuration);
  await sandbox.start({
    name: 'nginx',
    command: await resolveTool('nginx'),
    args: ['-e', 'stderr', '-p', folder, '-c', join(folder, 'nginx.conf')],
    async isReady() {
      const socket = connect(port, '127.0.0.1');
      await once(socket, 'connect');
      return !!socket.destroy();
    },
  });
  return port;
}
