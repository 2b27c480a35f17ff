#!/usr/bin/env bash
# Measures the release binaries against the disposable lab host, and prints a Markdown table.
# `tests/bench.sh transfers` runs only the groups of rows whose name holds that word.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "$(id -u)" != 0 ]; then
  echo "The lab boots a container, which needs root." >&2
  exec sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" \
    CARGO_TARGET_DIR=/var/cache/ssh-mcp-lab/target tests/bench.sh "$@"
fi

tests/lab/lab.sh install >&2
cargo build --locked --release --workspace --features ssh-mcp-tests/lab

# A lab that someone started by hand is theirs to stop.
if ! tests/lab/lab.sh is-up; then
  trap 'tests/lab/lab.sh down' EXIT
  tests/lab/lab.sh up >&2
fi
tests/lab/lab.sh run "${CARGO_TARGET_DIR:-target}/release/bench" "$@"
