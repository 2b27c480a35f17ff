#!/usr/bin/env bash
# Measures the release binaries against the disposable lab host, and prints a Markdown table.
# `tests/bench.sh transfers` runs only the groups of rows whose name holds that word.
set -euo pipefail
cd "$(dirname "$0")/.."

. tests/lab/entry.sh
become_root tests/bench.sh "$@"

tests/lab/lab.sh install >&2
cargo build --locked --release --workspace --features ssh-mcp-tests/lab

hold_lab >&2
tests/lab/lab.sh run "${CARGO_TARGET_DIR:-target}/release/bench" "$@"
