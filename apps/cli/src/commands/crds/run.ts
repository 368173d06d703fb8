import { crdToYaml, customResourceDefinitions } from '#api/schemas';
import { CliError } from '../../errors.js';

export function run({ group: groups }: { group?: string[] }): void {
  const definitions = customResourceDefinitions();
  const known = [...new Set(definitions.map(({ spec }) => spec.group))];
  const unknown = groups?.find((group) => !known.includes(group));
  if (unknown !== undefined)
    throw new CliError(`--group must be one of ${known.join(', ')}, not "${unknown}"`);
  const chosen = definitions.filter(({ spec }) => (groups ?? known).includes(spec.group));
  process.stdout.write(chosen.map(crdToYaml).join(''));
}
