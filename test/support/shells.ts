import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { nodeArgs, resolveTool } from '#sandbox';
import { run } from './cli.js';

type Shell = 'bash' | 'zsh' | 'fish';

/** A new folder with `tranche` and `kubectl` in it, and a PATH that finds them first. */
export async function commandFolder(): Promise<{ folder: string; PATH: string }> {
  const folder = mkdtempSync(join(tmpdir(), 'tranche-path-'));
  const words = [process.execPath, ...nodeArgs()].map((word) => `'${word}'`).join(' ');
  writeFileSync(join(folder, 'tranche'), `#!/bin/sh\nexec ${words} "$@"\n`, { mode: 0o755 });
  symlinkSync(await resolveTool('kubectl'), join(folder, 'kubectl'));
  return { folder, PATH: [folder, dirname(process.execPath), process.env.PATH].join(delimiter) };
}

/**
 * Bash and zsh complete only at a terminal, which zsh's `zpty` gives them. Each line is typed with a tab, and then
 * run with `tranche` standing for a function that prints its last word.
 */
const AT_A_TERMINAL = String.raw`
zmodload zsh/zpty
zpty shell "$1"
zpty -w shell "$2"'; show() { for last; do :; done; echo "<<$last>>"; }; echo "<<"ready">>"'
zpty -r shell output '*<<ready>>*'
shift 2
for line; do
  zpty -w shell "$line"$'\t\C-ashow '
  zpty -r shell output '*<<*>>*'
  print -r -- "$output"
done
zpty -d shell`;

/** What the real shell, with the script loaded as the help says, makes of each line's last word at a tab. */
export async function completedBy(shell: Shell, lines: string[], kubeconfig: string): Promise<string[]> {
  const { folder, PATH } = await commandFolder();
  const env = { PATH, HOME: folder, KUBECONFIG: kubeconfig, TERM: 'dumb', EDITOR: '', VISUAL: '' };
  try {
    if (shell === 'fish') {
      const script = 'tranche completion fish | source; for line in $argv; complete -C $line; end';
      const { stdout } = await run(await resolveTool('fish'), ['--no-config', '-c', script, ...lines], {
        env,
      });
      return stdout
        .trimEnd()
        .split('\n')
        .map((line) => line.split('\t')[0] ?? '');
    }
    const zsh = await resolveTool('zsh');
    const start = shell === 'zsh' ? `${zsh} -f` : 'bash --norc';
    const load = `${shell === 'zsh' ? 'autoload -U compinit; compinit -u; ' : ''}source <(tranche completion ${shell})`;
    const { stdout } = await run(zsh, ['-f', '-c', AT_A_TERMINAL, 'zsh', start, load, ...lines], { env });
    return [...stdout.matchAll(/<<(.*?)>>/g)].map(([, word]) => word ?? '');
  } finally {
    rmSync(folder, { recursive: true });
  }
}
