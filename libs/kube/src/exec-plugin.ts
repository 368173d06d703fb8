import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import type { KubeConfig } from './kubeconfig.js';

/** A kubeconfig's `exec` block. */
export interface ExecConfig {
  command?: string;
  args?: string[] | null;
  env?: { name: string; value: string }[] | null;
  apiVersion?: string;
  installHint?: string;
  provideClusterInfo?: boolean;
  interactiveMode?: 'Never' | 'IfAvailable' | 'Always';
}

export interface ExecStatus {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

export const PLUGIN_PATIENCE_MS = 120_000;
/** As long as a device code lasts. */
const PATIENCE_AT_TERMINAL_MS = 900_000;

/**
 * Runs a credential plug-in as kubectl does. The client library keeps a plug-in's standard error and input to
 * itself, so that a person never sees a device code or a prompt.
 */
export class ExecPlugin {
  #held?: ExecStatus;
  #running?: Promise<ExecStatus>;

  constructor(
    private readonly exec: ExecConfig,
    private readonly cluster: KubeConfig['cluster'],
  ) {}

  /** Callers share a run, so a person is asked once. A credential with no expiry lasts until `forget`. */
  async credential(): Promise<ExecStatus> {
    const held = this.#held;
    if (held && !(Date.parse(held.expirationTimestamp ?? '') <= Date.now())) return held;
    this.#running ??= this.#run().finally(() => (this.#running = undefined));
    return (this.#held = await this.#running);
  }

  forget(): void {
    this.#held = undefined;
  }

  async #run(): Promise<ExecStatus> {
    const { command, args, interactiveMode, installHint } = this.exec;
    if (!command) throw new Error('its exec block has no command');
    const interactive = interactiveMode !== 'Never' && isatty(0);
    if (interactiveMode === 'Always' && !interactive)
      throw new Error(`its plug-in ${command} needs a terminal, since its interactiveMode is Always`);
    const signal = AbortSignal.timeout(isatty(2) ? PATIENCE_AT_TERMINAL_MS : PLUGIN_PATIENCE_MS);
    const child = spawn(command, args ?? [], {
      env: this.#environment(interactive),
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
      signal,
    });
    const [output] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: Error) => {
      if (signal.aborted) throw new Error(`its plug-in ${command} did not answer`);
      const { code } = error as NodeJS.ErrnoException;
      throw new Error(`cannot run its plug-in ${command} (${code}). ${installHint ?? ''}`);
    });
    if (child.exitCode !== 0)
      throw new Error(`its plug-in ${command} ended with ${child.exitCode ?? child.signalCode}`);
    const status = statusIn(output);
    if (!status?.token && !status?.clientCertificateData)
      throw new Error(`its plug-in ${command} printed no ExecCredential`);
    return status;
  }

  #environment(interactive: boolean): NodeJS.ProcessEnv {
    const { apiVersion, env, provideClusterInfo } = this.exec;
    const { server, caData, proxyUrl } = this.cluster;
    const cluster = { server, 'certificate-authority-data': caData, 'proxy-url': proxyUrl };
    const spec = { interactive, cluster: provideClusterInfo ? cluster : undefined };
    return {
      ...process.env,
      ...Object.fromEntries((env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
    };
  }
}

function statusIn(output: string): ExecStatus | undefined {
  try {
    return (JSON.parse(output) as { status?: ExecStatus }).status;
  } catch {
    // The parser's error quotes its input, which may be a token.
    return undefined;
  }
}
