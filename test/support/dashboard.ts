import { sign } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { KINDS } from '#api';
import { launchBrowser } from './browser.js';
import { object, unique } from './builders.js';
import { selfSigned } from './certificates.js';
import { HUB_NAMESPACE, install, runPod } from './charts.js';
import { useWorld, type World } from './world.js';

/** Gives the file a browser, and a hub as its chart installs it: over TLS, with its own rights and the users' roles. */
export function useDashboard(users: string[]) {
  const world = useWorld({ users: Object.fromEntries(users.map((user) => [user, []])) });
  let browser: Browser;
  /** Uncaught errors, breaches of the content security policy, and requests to other hosts. */
  const mishaps: string[] = [];

  beforeAll(async () => {
    await install(world.api, 'tranche-hub', { redis: { mode: 'none' }, tls: { secretName: 'tls' } });
    const { cert, key } = selfSigned(world.sandbox.newDirectory('tls'), 'hub');
    await world.apply(
      object(KINDS.Secret, `${HUB_NAMESPACE}/tls`, { stringData: { 'tls.crt': cert, 'tls.key': key } }),
    );
    [world.hub, browser] = await Promise.all([runPod(world, world.api, 'tranche-hub'), launchBrowser()]);
    world.hub.ca = cert;
    expect(world.hub.url).toMatch(/^https:/);
  });
  afterAll(() => browser?.close());
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(mishaps.splice(0)).toEqual([]);
  });

  async function newPage(options: BrowserContextOptions = {}): Promise<Page> {
    // The hub's certificate is its own CA, which a browser cannot be given.
    const context = await browser.newContext({
      baseURL: world.hub.url,
      ignoreHTTPSErrors: true,
      reducedMotion: 'reduce',
      ...options,
    });
    const page = await context.newPage();
    page.setDefaultTimeout(30_000);
    page.on('pageerror', (error) => mishaps.push(error.message));
    page.on(
      'console',
      (line) => /Content.Security.Policy|Trusted/.test(line.text()) && mishaps.push(line.text()),
    );
    page.on('request', (sent) => new URL(sent.url()).origin !== world.hub.url && mishaps.push(sent.url()));
    return page;
  }

  /** Opens a sign-in link as `user`, or with `null` a plain one. */
  async function visit(path: string, user: string | null = 'admin', options?: BrowserContextOptions) {
    const page = await newPage(options);
    await page.goto(`${path}${user ? `#token=${world.api.token(user)}` : ''}`);
    return page;
  }

  /** Binds one of the chart's roles in a namespace, or with none everywhere. */
  async function bindRole(user: string, role: string, namespace?: string): Promise<void> {
    const body = {
      roleRef: { kind: 'ClusterRole', name: `tranche:${role}` },
      subjects: [{ kind: 'User', name: user }],
    };
    await world.apply(
      namespace
        ? object(KINDS.RoleBinding, `${namespace}/${unique(user)}`, body)
        : object(KINDS.ClusterRoleBinding, unique(user), body),
    );
  }

  return { world, newPage, visit, bindRole };
}

/** Signed with the key of the test's own API server, which issues none for less than ten minutes. */
export function expiredToken({ api }: World): string {
  const key = readFileSync(join(dirname(api.kubeconfig()), 'service-accounts.key'));
  const issuer = 'https://kubernetes.default.svc';
  const claims = { iss: issuer, aud: [issuer], sub: 'system:serviceaccount:default:old', exp: 1_600_000_000 };
  const text = [{ alg: 'ES256' }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${text}.${sign('sha256', Buffer.from(text), { key, dsaEncoding: 'ieee-p1363' }).toString('base64url')}`;
}

export const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const headline = (page: Page, text: RegExp) =>
  region(page, 'Status').getByRole('heading', { name: text }).waitFor();
export const order = (page: Page, name: string) =>
  page.getByRole('group', { name: 'Orders' }).getByRole('button', { name });
export const confirmation = (page: Page, name: string) =>
  page.getByRole('dialog').getByRole('button', { name, exact: true });
export const signedInAs = (page: Page, user: string) => page.getByRole('banner').getByText(user).waitFor();
