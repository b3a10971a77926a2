// Writes src/api/types.ts from the pydantic models. With --check, only says whether it is current.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import process from 'node:process';

import { compile } from 'json-schema-to-typescript';
import { resolveConfig } from 'prettier';

const TARGET = 'src/api/types.ts';
const python =
  process.env.GPUFARM_TEST_PYTHON ??
  (existsSync('.venv/bin/python') ? '.venv/bin/python' : 'python3');

const schema = JSON.parse(execFileSync(python, ['scripts/api_schema.py'], { encoding: 'utf8' }));
const types = await compile(schema, 'Api', {
  additionalProperties: false,
  bannerComment: '// Generated from the models in jupyter_gpufarm/spec by `make generate`.',
  style: await resolveConfig(TARGET),
});

if (!process.argv.includes('--check')) {
  writeFileSync(TARGET, types);
} else if (readFileSync(TARGET, 'utf8') !== types) {
  process.stderr.write(`${TARGET} is behind the Python models. Run \`make generate\`.\n`);
  process.exitCode = 1;
}
