#!/usr/bin/env bash
# Runs every test, booting the disposable lab host for those that need one.
# Arguments go to `cargo test`: `tests/run.sh --test e2e sudo` runs a subset.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ "$(id -u)" != 0 ]; then
  echo "The lab boots a container, which needs root." >&2
  exec sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" \
    CARGO_TARGET_DIR=/var/cache/ssh-mcp-lab/target tests/run.sh "$@"
fi

tests/lab/lab.sh install
tests/sdk/install.sh
cargo build --locked --workspace --all-targets --features ssh-mcp-tests/lab

# A lab that someone started by hand is theirs to stop.
if ! tests/lab/lab.sh is-up; then
  trap 'tests/lab/lab.sh down' EXIT
  tests/lab/lab.sh up
fi
# Most tests wait on the host rather than compute.
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-4}
tests/lab/lab.sh run cargo test --offline --workspace --features ssh-mcp-tests/lab "$@"
