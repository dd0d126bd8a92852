#!/usr/bin/env bash
# Lints all Python, and checks the types of the host. It installs its tools into the tests' cache, once.
set -euo pipefail
cd "$(dirname "$0")/.."

python=$(node_modules/.bin/tsx --eval '
  import("./test/support/programs.ts").then(async ({ pythonWith }) =>
    console.log(await pythonWith("checks", ["mypy==2.5.0", "ruff==0.17.8"])))')
"$python" -m ruff check --no-cache
"$python" -m ruff format --no-cache --check
"$python" -m mypy --strict --cache-dir /dev/null packages/engine/src/python
