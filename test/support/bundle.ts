import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build, type Plugin } from 'esbuild';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** What NestJS loads only for features that the hub does not use. */
const NOT_INSTALLED = [
  '@fastify/static',
  '@nestjs/microservices',
  '@nestjs/websockets',
  'class-transformer',
  'class-validator',
];

/** Begins each chunk. Chunks do not run in the order of the imports, and decorators need reflect-metadata first. */
const PRELUDE = `
import 'reflect-metadata';
import { createRequire as requireAt } from 'node:module';
import { pathToFileURL as urlOfPath } from 'node:url';
const require = requireAt(import.meta.url);
const metaOf = (url) => ({ url, resolve: (name) => urlOfPath(requireAt(url).resolve(name)).href });`;

/** Lets the bundler see the commands, and lets each file of ours find what lies beside it in dist. */
const ownFiles: Plugin = {
  name: 'own-files',
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]dist[\\/](apps|libs)[\\/]/ }, ({ path }) => {
      const contents = readFileSync(path, 'utf8')
        .replace(
          'import(new URL(`${name}/command.js`, folder).href)',
          'import(`./commands/${name}/command.js`)',
        )
        .replaceAll('import.meta', `metaOf(${JSON.stringify(pathToFileURL(path))})`);
      return { contents };
    });
  },
};

/**
 * Joins dist and its dependencies into a few files for the hubs, agents and commands that tests start, which
 * otherwise spend most of their lives finding and reading modules. test/package runs the files as they ship.
 */
export default async function setUp(): Promise<() => void> {
  // Inside the checkout, so that it finds the packages that stay outside it.
  mkdirSync(join(ROOT, '.nx'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, '.nx/bundle-'));
  await build({
    entryPoints: [join(ROOT, 'dist/apps/cli/main.js')],
    outdir: folder,
    splitting: true,
    bundle: true,
    platform: 'node',
    format: 'esm',
    // Node's own, with no 'module'.
    conditions: [],
    // NestJS names routes after their classes.
    keepNames: true,
    banner: { js: PRELUDE },
    external: ['reflect-metadata', ...NOT_INSTALLED],
    plugins: [ownFiles],
    logLevel: 'error',
  });
  process.env.SANDBOX_BIN = join(folder, 'main.js');
  return () => rmSync(folder, { recursive: true, force: true });
}
