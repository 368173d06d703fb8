import { defineConfig } from 'vitest/config';
import base from '../vitest.config.js';

// Apart from `npm test`, since these take minutes, and the package's tests install from the registry.
export default defineConfig({
  resolve: base.resolve,
  test: {
    include: ['test/{chaos,package}/*.test.ts'],
    globalSetup: ['test/support/global-setup.ts'],
    setupFiles: ['test/support/each-file.ts'],
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 600_000,
  },
});
