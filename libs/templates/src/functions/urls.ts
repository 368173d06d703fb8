import { Fault } from '../errors.js';
import { fromBytes, toBytes } from '../values/bytes.js';
import { wrongType } from '../values/cast.js';
import { hex } from '../values/print.js';
import { Dict } from '../values/value.js';
import { fn, type Functions } from './define.js';

// The platform's `URL` would not do: it refuses relative references, and rewrites ports, hosts and dot segments.

/** What Go escapes in each part. */
const RESERVED = {
  user: /[^-\w.~$&+,;=]/gu,
  host: /[^-\w.~!$&'()*+,;=:[\]<>"]/gu,
  path: /[^-\w.~$&+,/:;=@]/gu,
  fragment: /[^-\w.~$&+,/:;=?@!()*]/gu,
};

function escape(text: string, part: keyof typeof RESERVED): string {
  return text.replace(RESERVED[part], (character) =>
    [...toBytes(character)].map((byte) => `%${hex(byte, 2).toUpperCase()}`).join(''),
  );
}

function unescape(text: string): string {
  if (/%(?![\da-f]{2})/i.test(text)) throw new Fault('the URL has a % without two hexadecimal digits');
  const bytes = toBytes(text)
    .toString('latin1')
    .replace(/%(..)/g, (_all, digits: string) => String.fromCharCode(parseInt(digits, 16)));
  return fromBytes(Buffer.from(bytes, 'latin1'));
}

function cut(text: string, separator: string): [before: string, after?: string] {
  const at = text.indexOf(separator);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

function normalUserinfo(text: string): string {
  if (/[^-\w.:~!$&'()*+,;=%@]/.test(text)) throw new Fault("the URL's user or password must be escaped");
  return cut(text, ':')
    .map((part = '') => escape(unescape(part), 'user'))
    .join(':');
}

function parseAuthority(authority: string): { userinfo: string; host: string; hostname: string } {
  const at = authority.lastIndexOf('@');
  const host = authority.slice(at + 1);
  const [, address, name] = /^(?:\[([^\]]*)\]|([^:[]*))(?::\d*)?$/.exec(host) ?? [];
  const hostname = address ?? name;
  if (hostname === undefined || /[ \\^`{|}]|%(?!25)[0-7]/.test(host)) {
    throw new Fault("the URL's host or port is not valid");
  }
  const userinfo = normalUserinfo(authority.slice(0, Math.max(at, 0)));
  return { userinfo, host: unescape(host), hostname: unescape(hostname) };
}

function urlParse(text: string): Dict {
  const [reference, fragment = ''] = cut(text, '#');
  if (/[^ -~\x80-\uffff]/.test(reference)) throw new Fault('the URL has a control character');
  const [beforeQuery, query = ''] = cut(reference, '?');
  const scheme = /^[a-z][-+.a-z\d]*(?=:)/i.exec(beforeQuery)?.[0].toLowerCase() ?? '';
  const rest = beforeQuery.slice(scheme ? scheme.length + 1 : 0);
  if (!scheme && /^[^/:]*:/.test(rest)) throw new Fault("the URL's scheme is not valid");
  const opaque = scheme && !rest.startsWith('/') ? rest : '';
  const authority = (scheme ? /^\/\/[^/]*/ : /^\/\/(?!\/)[^/]*/).exec(rest)?.[0] ?? '';
  const path = opaque ? '' : unescape(rest.slice(authority.length));
  const parts = { scheme, ...parseAuthority(authority.slice(2)), path, query, opaque };
  return new Dict(Object.entries({ ...parts, fragment: unescape(fragment) }));
}

function urlJoin(parts: Dict): string {
  const part = (name: string): string => {
    const value = parts.has(name) ? parts.get(name) : '';
    if (typeof value === 'string') return value;
    throw wrongType('string', value);
  };
  const suffix = (mark: string, text: string): string => text && mark + text;
  const [scheme, host, user] = [part('scheme'), part('host'), normalUserinfo(part('userinfo'))];
  let rest = part('path') === '*' ? '*' : escape(part('path'), 'path');
  if (host && rest && !rest.startsWith('/')) rest = `/${rest}`;
  if (host || user || (scheme && rest)) rest = `//${user && `${user}@`}${escape(host, 'host')}${rest}`;
  else if (/^[^/:]*:/.test(rest)) rest = `./${rest}`;
  const end = suffix('?', part('query')) + suffix('#', escape(part('fragment'), 'fragment'));
  return (scheme && `${scheme}:`) + (part('opaque') || rest) + end;
}

export const urls: Functions = {
  urlParse: fn(['run', 'string'], (run, text) => {
    run.spend(20 + text.length / 2);
    return urlParse(text);
  }),
  urlJoin: fn(['run', 'map'], (run, parts) => {
    for (const value of parts.all().values()) run.spend(typeof value === 'string' ? value.length * 2 : 0);
    return urlJoin(parts);
  }),
};
