import { readFileSync } from 'node:fs';
import { customResourceDefinitions } from '#api/schemas';
import { createProgram } from '../../apps/cli/src/program.js';

/** All that a user's program can depend on, less the words that describe it. */
export async function currentSurface() {
  const openapi = JSON.parse(readFileSync(new URL('../../docs/openapi.json', import.meta.url), 'utf8'));
  const kinds = customResourceDefinitions().flatMap(({ metadata, spec }) =>
    spec.versions.map(({ name, schema }) => [
      `${metadata.name}/${name}`,
      {
        names: [spec.scope, spec.names.kind, ...(spec.names.shortNames ?? [])],
        schema: schema.openAPIV3Schema,
      },
    ]),
  );
  const routes = Object.entries(openapi.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { parameters = [], requestBody, responses }]) => {
      const query = {
        properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
        required: parameters.filter(({ required }) => required).map(({ name }) => name),
      };
      const [, success] = Object.entries(responses).find(([code]) => code.startsWith('2'));
      const schemaOf = (message) => Object.values(message?.content ?? {})[0]?.schema;
      return [
        `${method.toUpperCase()} ${path}`,
        { query, body: schemaOf(requestBody), reply: schemaOf(success) },
      ];
    }),
  );
  const commands = (await createProgram()).commands.map((command) => [
    command.name(),
    command.options.flatMap(({ short, long }) => [short, long].filter(Boolean)),
  ]);
  const surface = {
    kinds: Object.fromEntries(kinds),
    routes: Object.fromEntries(routes),
    components: openapi.components?.schemas ?? {},
    commands: Object.fromEntries(commands),
  };
  return JSON.parse(
    JSON.stringify(surface, (key, value) =>
      key === 'description' && typeof value === 'string' ? undefined : value,
    ),
  );
}
