import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import type { Sandbox, Service } from '#sandbox';
import { CliError } from '../../errors.js';
import type { ConnectionOptions } from '../../options.js';

export type Switch = 'stop' | 'start';

/** In the sandbox's private folder. The URL's path is a secret, so only the sandbox's owner can use it. */
const URL_FILE = 'switchboard-url';

/** Lets `tranche sandbox stop` and `start`, from another terminal, reach these services by name. */
export async function openSwitchboard(
  sandbox: Sandbox,
  services: ReadonlyMap<string, Service>,
  onStarted: (name: string, service: Service) => void,
): Promise<void> {
  const flip = async (verb: string | null, name: string): Promise<string> => {
    const service = services.get(name);
    if (!service)
      throw new Error(
        `the sandbox cannot ${verb} "${name}". Name one of: ${[...services.keys()].join(', ')}`,
      );
    if (verb === 'stop') {
      if (!service.pid) return `${service.name} was not running.`;
      await service.stop();
      return `Stopped ${service.name}.`;
    }
    if (service.pid) return `${service.name} is already running.`;
    const ready = service.start();
    onStarted(name, service);
    await ready;
    return `Started ${service.name}.`;
  };

  const path = `/${randomUUID()}`;
  const server = createServer(({ url = '' }, response) => {
    if (!url.startsWith(`${path}?`)) return void response.writeHead(404).end();
    const query = new URLSearchParams(url.slice(path.length));
    flip(query.get('verb'), query.get('name') ?? '').then(
      (outcome) => response.end(outcome),
      (error: Error) => response.writeHead(422).end(error.message),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  sandbox.defer(() => server.close());
  const { address, port } = server.address() as AddressInfo;
  writeFileSync(join(sandbox.directory, URL_FILE), `http://${address}:${port}${path}`, { mode: 0o600 });
}

/** Acts on the sandbox in whose folder the kubeconfig lies. */
export async function callSwitchboard(verb: Switch, name: string, options: ConnectionOptions): Promise<void> {
  const kubeconfigs = options.kubeconfig ? [options.kubeconfig] : process.env.KUBECONFIG?.split(delimiter);
  const urlFile = kubeconfigs?.map((path) => join(dirname(path), '..', URL_FILE)).find(existsSync);
  if (!urlFile) {
    throw new CliError(
      'found no running sandbox. Set KUBECONFIG or --kubeconfig to a kubeconfig that it printed',
    );
  }
  const query = new URLSearchParams({ verb, name }).toString();
  const response = await fetch(`${readFileSync(urlFile, 'utf8')}?${query}`, { method: 'POST' });
  if (!response.ok) throw new CliError(await response.text());
  process.stdout.write(`${await response.text()}\n`);
}
