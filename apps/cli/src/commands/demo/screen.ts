import type { WaveState } from '#api';
import { paint, toneOf } from '../../colour.js';
import { say } from '../sandbox/session.js';
import { describeWorkload, newPodsOf, type ClusterView, type View } from './observe.js';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MARKS: Record<WaveState, string> = {
  Waiting: '○',
  Progressing: '◐',
  Soaking: '◕',
  Unchanged: '–',
  Skipped: '–',
  Passed: '✔',
  Failed: '✘',
};

export interface DemoScreen {
  show: (view: View) => void;
}

/** Redraws itself on a terminal. Anywhere else it prints a line for each change. */
export function createScreen(): DemoScreen {
  return process.stdout.isTTY && process.env.TERM !== 'dumb' ? liveScreen() : logScreen();
}

function liveScreen(): DemoScreen {
  let frame = 0;
  let height = 0;
  return {
    show(view) {
      const { rollout } = view;
      const ended = rollout?.rolloutStatus === 'Succeeded' || rollout?.halt;
      const spinner = paint('active', SPINNER.charAt(frame++ % SPINNER.length));
      const footer = ['', `  ${spinner} ${paint('faint', rollout?.message ?? 'Waiting for the hub')}`];
      const lines = [
        ...view.clusters.map(
          (cluster) => `  ${row(view, cluster)}  ${paint('faint', countdown(view, cluster))}`,
        ),
        ...(ended ? [] : footer),
      ];
      // Wrapping is off while it draws, because a wrapped line would throw the next frame's cursor off.
      const rewind = height > 0 ? `\x1b[${height}F` : '';
      process.stdout.write(
        `${rewind}\x1b[?7l${lines.map((line) => `\x1b[2K${line}\n`).join('')}\x1b[J\x1b[?7h`,
      );
      height = lines.length;
    },
  };
}

function logScreen(): DemoScreen {
  const start = Date.now();
  const printed = new Map<string, string>();
  return {
    show(view) {
      if (!view.rollout) return;
      const elapsed = `${((Date.now() - start) / 1000).toFixed(1)}s`.padStart(7);
      for (const cluster of view.clusters) {
        const line = row(view, cluster).trimEnd();
        if (printed.get(cluster.name) !== line) say(`${paint('faint', elapsed)}  ${line}`);
        printed.set(cluster.name, line);
      }
    },
  };
}

function row({ rollout }: View, cluster: ClusterView): string {
  const { name } = cluster;
  const state = rollout?.waves.find(({ group }) => group === name)?.state ?? 'Waiting';
  const status = paint(toneOf(state) ?? 'faint', `${MARKS[state]} ${state.padEnd(11)}`);
  const tone = newPodsOf(cluster).pullFault ? 'bad' : undefined;
  return `${paint('strong', name.padEnd(6))}  ${status}  ${paint(tone, describeWorkload(cluster))}`;
}

function countdown({ rollout }: View, { name }: ClusterView): string {
  const wave = rollout?.waves.find(({ group }) => group === name);
  const secondsUntil = (time: string): number =>
    Math.max(0, Math.ceil((Date.parse(time) - Date.now()) / 1000));
  if (wave?.state === 'Soaking' && wave.soakEndsAt) return `soak ends in ${secondsUntil(wave.soakEndsAt)}s`;
  if (wave?.state === 'Progressing' && wave.deadlineAt)
    return `deadline in ${secondsUntil(wave.deadlineAt)}s`;
  return '';
}
