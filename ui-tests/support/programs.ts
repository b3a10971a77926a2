import { existsSync } from 'node:fs';
import path from 'node:path';

export const ROOT = path.resolve(__dirname, '../..');

function which(program: string): string | undefined {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  return folders.map(folder => path.resolve(folder, program)).find(file => existsSync(file));
}

export const PYTHON =
  process.env.GPUFARM_TEST_PYTHON ?? which(path.join(ROOT, '.venv/bin/python')) ?? 'python3';

const NAMED = process.env.GPUFARM_TEST_CHROMIUM;

export const CHROMIUM = NAMED
  ? which(NAMED)
  : (which('chromium') ?? which('chromium-browser') ?? which('google-chrome'));

/** The same engine without a browser's own interface, which takes a quarter of its CPU time. */
export const HEADLESS = (NAMED ? undefined : which('chromium-headless-shell')) ?? CHROMIUM;

/** What these tests need and this machine lacks. */
export const MISSING = [
  !CHROMIUM && 'chromium (on PATH, or named by GPUFARM_TEST_CHROMIUM)',
  !which('cc') && 'cc (it compiles the stand-in GPUs)',
].filter(Boolean);
