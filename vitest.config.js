import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { CHROMIUM, NO_CHROMIUM } from './test/support/chromium.ts';

const { imports } = JSON.parse(readFileSync(new URL('package.json', import.meta.url), 'utf8'));

// Tests import sources where the package imports builds, so a unit test needs no build.
const alias = Object.entries(imports).map(([name, built]) => ({
  find: new RegExp(`^${name.replace('*', '(.*)')}$`),
  replacement: fileURLToPath(
    new URL(built.replace(/dist\/(\w+\/\w+)\/(.*)\.js$/, '$1/src/$2.ts'), import.meta.url),
  ).replace('*', '$$1'),
}));

const CORES = availableParallelism();
// A process that lives for seconds spends more on optimising code and on small collections than they save it.
const SHORT_LIVED = ['--no-opt', '--min-semi-space-size=32'];
const leftOut = CHROMIUM ? [] : ['**/*.browser.test.ts'];
// Said last, where it is read, and once, though each project loads this file.
if (!CHROMIUM && process.argv.includes('slow') && !globalThis.saidNoChromium) {
  globalThis.saidNoChromium = true;
  process.once('exit', () => console.warn(`The dashboard's browser tests were left out. ${NO_CHROMIUM}`));
}

function onRealServers(name) {
  return {
    extends: true,
    test: {
      name,
      include: [`test/${name}/**/*.test.ts`],
      exclude: leftOut,
      globalSetup: ['test/support/global-setup.ts', 'test/support/bundle.ts'],
      setupFiles: ['test/support/each-file.ts'],
      // A file waits for about half of its time. Each has servers of its own, which take up to 2 GB.
      maxWorkers: Math.min(2 * CORES, 6),
      // The servers are Go programs that live for seconds, and share the cores.
      env: { GOGC: '400', GOMAXPROCS: '2', SANDBOX_NODE_FLAGS: SHORT_LIVED.join(' ') },
      execArgv: SHORT_LIVED,
      testTimeout: 120_000,
      hookTimeout: 180_000,
      sequence: { groupOrder: 1 },
    },
  };
}

export default defineConfig({
  resolve: { alias },
  test: {
    // Files share no state, and loading the sources again for each would take longer than many of them do.
    isolate: false,
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: [
            '{apps,libs}/**/*.test.{ts,tsx}',
            'test/*.test.ts',
            'test/{compatibility,simulation}/*.test.ts',
          ],
          testTimeout: 60_000,
          maxWorkers: CORES,
        },
      },
      onRealServers('e2e'),
      onRealServers('slow'),
    ],
  },
});
