import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { isRecord, type ConfigurationPolicy } from '#api';
import { inspect, OfflineCluster, type Evaluated } from '#compliance';
import { readManifests } from '#manifests';
import { parseYaml } from '#templates/yaml';
import type { CaseResult } from './run.js';

/** Each case is a ConfigurationPolicy, some objects, and what OCM's controller made of them as inform. */
export async function run(dir: string): Promise<CaseResult[]> {
  const root = join(dir, 'evaluation');
  const results: CaseResult[] = [];
  for (const name of globSync('**/policy.yaml', { cwd: root }).map(dirname).sort()) {
    results.push({ name, problem: await problemIn(join(root, name)).catch(String) });
  }
  return results;
}

async function problemIn(folder: string): Promise<string | undefined> {
  const expected = (file: string) =>
    existsSync(join(folder, file)) ? readFileSync(join(folder, file), 'utf8') : undefined;
  const result = await evaluateCase(folder);
  if (expected('error.txt') !== undefined) {
    return result.cannotBeApplied ? undefined : `should have failed, but says: ${result.messages.join('\n')}`;
  }

  const output = expected('output.txt') ?? '';
  const [wanted, actual] = [output.slice(output.indexOf('# Diffs:')).trimEnd(), transcript(result)];
  if (wanted !== actual) return `expected:\n${wanted}\nactual:\n${actual}`;
  if (!contains(result.status, parseYaml(expected('desired_status.yaml') ?? '{}'))) {
    return `desired_status.yaml is no subset of:\n${JSON.stringify(result.status, undefined, 2)}`;
  }
  return undefined;
}

async function evaluateCase(folder: string): Promise<Evaluated> {
  const read = async (pattern: string) => {
    const files = globSync(pattern, { cwd: folder, absolute: true }).sort();
    return (await readManifests(files, { validate: false })).map(({ object }) => object);
  };
  const [policy] = await read('policy.yaml');
  const cluster = new OfflineCluster(await read('input*.yaml'));
  const result = await inspect(policy as ConfigurationPolicy, cluster, { now: () => new Date() });
  if (result.outcome === 'interrupted') throw new Error(`${basename(folder)}: ${result.error.stack}`);
  return result;
}

/** The result in the layout of the cases' `output.txt`. */
function transcript({ status, messages }: Evaluated): string {
  const diffs = status.relatedObjects.flatMap(({ object: { apiVersion, kind, metadata }, properties }) => [
    `${apiVersion} ${kind} ${[metadata.namespace, metadata.name].filter(Boolean).join('/')}:`,
    (properties?.diff ?? '').replace(/\n$/, ''),
  ]);
  return ['# Diffs:', ...diffs, '# Compliance messages:', ...messages].join('\n');
}

function contains(whole: unknown, part: unknown): boolean {
  if (Array.isArray(part)) {
    return Array.isArray(whole) && part.every((item) => whole.some((candidate) => contains(candidate, item)));
  }
  if (isRecord(part))
    return isRecord(whole) && Object.keys(part).every((key) => contains(whole[key], part[key]));
  return whole === part;
}
