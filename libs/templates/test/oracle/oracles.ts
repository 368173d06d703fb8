import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export type RenderResult = { output: string } | { error: 'syntax' | 'execution' };

const maxBuffer = 2 ** 28;
export const data = JSON.parse(readFileSync(new URL('../fixtures/data.json', import.meta.url), 'utf8'));

/** The language and Go's own functions, against `data`. */
export function askGo(templates: string[]): RenderResult[] {
  const program = fileURLToPath(new URL('main.go', import.meta.url));
  const input = JSON.stringify({ data, templates });
  return JSON.parse(execFileSync('go', ['run', program], { input, encoding: 'utf8', maxBuffer }));
}

/** Sprig's functions, with no data. Helm stops at the first failure, so each costs another run. */
export function askHelm(templates: string[]): RenderResult[] {
  const chart = mkdtempSync(join(tmpdir(), 'chart-'));
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: cases\nversion: 1.0.0\n');
  const fileOf = (index: number) => join(chart, 'templates', `case${index}.yaml`);
  // Base64 keeps Helm from parsing the output and from dropping `<no value>`.
  templates.forEach((template, index) => {
    const name = `case${index}`;
    writeFileSync(
      fileOf(index),
      `{{ define "${name}" }}${template}{{ end }}${name}: "{{ include "${name}" . | b64enc }}"`,
    );
  });
  try {
    for (;;) {
      const env = { ...process.env, TZ: 'UTC' };
      const { status, stdout, stderr } = spawnSync('helm', ['template', chart], {
        encoding: 'utf8',
        env,
        maxBuffer,
      });
      if (status === 0) return templates.map((_template, index) => outcomeIn(stdout, index));
      const culprit = /case(\d+)\.yaml/.exec(stderr);
      if (!culprit || stderr.includes('parse error')) throw new Error(`helm failed: ${stderr}`);
      rmSync(fileOf(Number(culprit[1])));
    }
  } finally {
    rmSync(chart, { recursive: true });
  }
}

function outcomeIn(stdout: string, index: number): RenderResult {
  const encoded = new RegExp(`^case${index}: "(.*)"`, 'm').exec(stdout)?.[1];
  return encoded === undefined
    ? { error: 'execution' }
    : { output: Buffer.from(encoded, 'base64').toString() };
}
