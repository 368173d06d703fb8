import { crdToYaml, customResourceDefinitions } from '#api/schemas';

export function run(): void {
  process.stdout.write(customResourceDefinitions().map(crdToYaml).join(''));
}
