import { spawn, type ChildProcess } from 'node:child_process';
import { appendFileSync, closeSync, openSync, readFileSync } from 'node:fs';
import { pollUntil } from './poll.js';

const STOP_GRACE_MS = 20_000;
const LOG_LINES_IN_ERROR = 15;

export interface ServiceSpec {
  name: string;
  command: string;
  args: string[];
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv;
  /** The user and group to run as. Only root may choose. */
  as?: { uid: number; gid: number };
  /** Whether it serves yet. An error counts as no. Without it, a started process is ready. */
  isReady?: () => Promise<boolean>;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

/** What a service needs of the sandbox that it lives in. */
export interface ServiceHost {
  directory: string;
  assertOpen: () => void;
  onPidsChanged: () => void;
}

/** A long-running process that can be stopped and started again with the same arguments. */
export class Service {
  /** Settles when the latest run ends. */
  exited: Promise<Exit> = Promise.resolve({ code: null, signal: null });
  #child: ChildProcess | undefined;

  constructor(
    private readonly spec: ServiceSpec,
    readonly logFile: string,
    private readonly host: ServiceHost,
  ) {}

  get name(): string {
    return this.spec.name;
  }

  /** Absent while it is not running. */
  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Standard output and error of every run. */
  logs(): string {
    return readFileSync(this.logFile, 'utf8');
  }

  /** Resolves once it is ready. */
  async start(): Promise<void> {
    if (!this.#child) this.#spawn();
    const { isReady } = this.spec;
    if (!isReady) return;
    await pollUntil(`${this.name} to be ready`, async () => {
      const ready = await isReady().catch(() => false);
      this.assertRunning();
      return ready;
    });
  }

  /** Throws, with the end of its log, unless it is running. */
  assertRunning(): void {
    if (this.#child) return;
    this.host.assertOpen();
    const tail = this.logs().trimEnd().split('\n').slice(-LOG_LINES_IN_ERROR).join('\n');
    throw new Error(`${this.name} has stopped. Its log ends:\n${tail}`);
  }

  /** SIGTERM, then SIGKILL if it lingers. */
  async stop(): Promise<Exit> {
    this.signal('SIGTERM');
    const timer = setTimeout(() => this.signal('SIGKILL'), STOP_GRACE_MS);
    return this.exited.finally(() => clearTimeout(timer));
  }

  async kill(): Promise<Exit> {
    this.signal('SIGKILL');
    return this.exited;
  }

  /** A crash and a new start, on the same port. */
  async restart(): Promise<void> {
    await this.kill();
    await this.start();
  }

  signal(signal: NodeJS.Signals): void {
    this.#child?.kill(signal);
  }

  #spawn(): void {
    this.host.assertOpen();
    const log = openSync(this.logFile, 'a');
    // A group of its own keeps the terminal's Ctrl-C from it, so the sandbox decides when it ends.
    const child = spawn(this.spec.command, this.spec.args, {
      cwd: this.host.directory,
      detached: true,
      ...this.spec.as,
      env: { ...process.env, ...this.spec.env },
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    this.#setChild(child);
    child.on('error', (error) => appendFileSync(this.logFile, `${error.message}\n`));
    this.exited = new Promise((resolve) => {
      child.once('close', (code, signal) => {
        this.#setChild(undefined);
        resolve({ code, signal });
      });
    });
  }

  #setChild(child: ChildProcess | undefined): void {
    this.#child = child;
    this.host.onPidsChanged();
  }
}
