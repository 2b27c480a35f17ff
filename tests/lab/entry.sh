# shellcheck shell=bash
# What run.sh and bench.sh do around their work. Sourced from the checkout's root.

# Starts the given command line again as root, unless this is root already.
become_root() {
  [ "$(id -u)" != 0 ] || return 0
  echo "The lab boots a container, which needs root." >&2
  exec sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" \
    CARGO_TARGET_DIR=/var/cache/ssh-mcp-lab/target "$@"
}

# Boots the lab until this script exits. One that someone started by hand is theirs to stop.
hold_lab() {
  tests/lab/lab.sh is-up && return
  trap 'tests/lab/lab.sh down' EXIT
  tests/lab/lab.sh up
}
