import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    setupFiles: 'test/support/setup.js',
    globalSetup: 'test/support/install.js',
    // These only end a test that hangs. Speed is measured in bench/.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
  },
});
