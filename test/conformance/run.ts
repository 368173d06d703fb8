// Runs Tranche against test data from the Open Cluster Management project: run.ts DIR [SUITE]
import { existsSync, readdirSync } from 'node:fs';
import { resolve } from 'node:path';

export interface CaseResult {
  name: string;
  /** Absent when the case passed. */
  problem?: string;
}

/** Each module beside this one is a suite. Shared code goes in a folder. */
interface Suite {
  run: (dir: string) => Promise<CaseResult[]>;
}

const suites = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith('.ts') && file !== 'run.ts')
  .map((file) => file.slice(0, -'.ts'.length));

async function runSuite(name: string, dir: string): Promise<CaseResult[]> {
  try {
    const results = await ((await import(`./${name}.js`)) as Suite).run(dir);
    return results.length > 0 ? results : [{ name, problem: `found no cases in ${dir}` }];
  } catch (error) {
    return [{ name, problem: error instanceof Error ? (error.stack ?? error.message) : String(error) }];
  }
}

const [dir, only] = process.argv.slice(2);
if (dir === undefined || !existsSync(dir) || (only !== undefined && !suites.includes(only))) {
  console.error(`Usage: npm run conformance -- DIR [${suites.join('|')}]\nDIR must be a folder that exists.`);
  process.exit(2);
}

let passed = 0;
let failed = 0;
for (const suite of only === undefined ? suites : [only]) {
  const results = await runSuite(suite, resolve(dir));
  const failures = results.filter(({ problem }) => problem !== undefined);
  for (const { name, problem } of failures)
    console.log(`FAIL ${suite}: ${name}\n${problem?.replace(/^/gm, '  ')}`);
  console.log(`${suite}: ${results.length - failures.length} of ${results.length}`);
  passed += results.length - failures.length;
  failed += failures.length;
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
