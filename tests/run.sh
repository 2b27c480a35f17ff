#!/usr/bin/env bash
# Runs every test, booting the disposable lab host for those that need one.
# Arguments go to `cargo test`: `tests/run.sh --test e2e sudo` runs a subset.
set -euo pipefail
cd "$(dirname "$0")/.."

. tests/lab/entry.sh
become_root tests/run.sh "$@"

tests/lab/lab.sh install
tests/sdk/install.sh
tests/clients/install.sh claude
tests/tools/install.sh
if [ ! -x /var/cache/ssh-mcp-lab/pwsh/bin/pwsh ]; then
  echo "SKIPPING the tests of PowerShell, which is installed only where there is micromamba." >&2
  [[ " $* " == *" -- "* ]] || set -- "$@" --
  set -- "$@" --skip powershell::
fi
cargo build --locked --workspace --all-targets --features ssh-mcp-tests/lab

hold_lab
# A backtrace through the async runtime only buries the message.
export RUST_BACKTRACE=0
# Most tests wait on the host rather than compute.
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-4}
tests/lab/lab.sh run cargo test --offline --workspace --features ssh-mcp-tests/lab "$@"
