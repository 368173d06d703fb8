import { isIP } from 'node:net';
import { classifyAddress } from './addresses.js';

/** How a URL's host is allowed: as the address that it is, by its own name, or by a wildcard. */
export type Grant = 'address' | 'name' | 'wildcard';

interface Entry {
  grant: Grant;
  /** For a wildcard, the ending with its dot. */
  host: string;
  port?: number;
}

const ENTRY = /^(\*\.)?(\[[\da-f:.]+\]|[\p{L}\d_.-]+)(?::(\d{1,5}))?$/iu;

/** The hosts that the operator lets the hub call. */
export class AllowList {
  readonly #entries: Entry[];

  /** Throws on an entry that it cannot read. */
  constructor(entries: readonly string[] = []) {
    this.#entries = entries.map(parseEntry);
  }

  grantFor(url: URL): Grant | undefined {
    const host = hostOf(url);
    const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
    const onPort = this.#entries.filter((entry) => (entry.port ?? port) === port);
    const match =
      onPort.find((entry) => entry.grant !== 'wildcard' && entry.host === host) ??
      onPort.find((entry) => entry.grant === 'wildcard' && host.endsWith(entry.host));
    return match?.grant;
  }
}

/** Whoever owns a name chooses its addresses, and under a wildcard the operator may not know who that is. */
export function mayConnect(grant: Grant, address: string): boolean {
  const kind = classifyAddress(address);
  return grant === 'address' || kind === 'ordinary' || (kind === 'loopback' && grant === 'name');
}

function parseEntry(text: string): Entry {
  const [, wildcard, host, portText] = ENTRY.exec(text) ?? [];
  const port = portText === undefined ? undefined : Number(portText);
  // The URL parser spells a host as it will be spelt in the URLs that it is compared with.
  const url = `http://${wildcard ? 'x.' : ''}${host}`;
  if (!host || !URL.canParse(url) || port === 0 || (port ?? 0) > 65_535) {
    throw new Error(
      `--allow-host takes a host with no scheme or path, such as hooks.slack.com, *.example.com, ` +
        `10.0.0.7:9090 or [fd00::7], not "${text}"`,
    );
  }
  const spelt = hostOf(new URL(url));
  if (wildcard) return { grant: 'wildcard', host: spelt.slice(1), port };
  return { grant: isIP(spelt) ? 'address' : 'name', host: spelt, port };
}

function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$|\.$/g, '');
}
