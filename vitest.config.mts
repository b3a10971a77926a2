import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['src/**/*.test.{ts,tsx}'],
    environment: 'jsdom',
    pool: 'vmForks', // Each file still has its own globals, but jsdom is loaded once: half the time.
    globals: true, // Testing Library unmounts after each test only if `afterEach` is global.
    setupFiles: ['src/testing/setup.ts'],
    testTimeout: 30_000,
    maxWorkers: '100%', // By default it spares one core, which is half of two.
  },
});
