// Records what real Go and Helm give for the templates in fixtures/*.txt: one a line, with ⏎ for a newline.
// Run it with `go` and `helm` on the PATH: npx tsx libs/templates/test/oracle/generate.ts
import { readFileSync, writeFileSync } from 'node:fs';
import { askGo, askHelm } from './oracles.js';

for (const [name, ask] of Object.entries({ go: askGo, helm: askHelm })) {
  const lines = readFileSync(new URL(`../fixtures/${name}.txt`, import.meta.url), 'utf8').split('\n');
  const templates = lines
    .filter((line) => line && !line.startsWith('#'))
    .map((line) => line.replaceAll('⏎', '\n'));
  const cases = ask(templates).map(
    (outcome, index) => `${JSON.stringify({ template: templates[index], ...outcome })}\n`,
  );
  writeFileSync(new URL(`../fixtures/${name}.jsonl`, import.meta.url), cases.join(''));
  console.log(`${name}: ${cases.length} cases`);
}
