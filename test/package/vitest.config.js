import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.js';

// Apart from `npm test`, since these install from the registry and take minutes.
export default defineConfig({
  resolve: base.resolve,
  test: {
    include: ['test/package/*.test.ts'],
    setupFiles: ['test/support/each-file.ts'],
    testTimeout: 300_000,
    hookTimeout: 600_000,
  },
});
