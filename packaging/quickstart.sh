#!/bin/sh
# Builds and installs ssh-mcp and sshmcpd, then runs the demo. Needs no root.
# CARGO_INSTALL_ROOT chooses the place; arguments go to `cargo install`.
set -eu

cargo_home=${CARGO_HOME:-$HOME/.cargo}
root=${CARGO_INSTALL_ROOT:-$cargo_home}
checkout=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
login_path=$PATH
# A shell that was open while rustup ran does not have cargo on its PATH yet.
PATH=$PATH:$cargo_home/bin

has() { command -v "$1" >/dev/null 2>&1; }
fail() {
  echo "quickstart: $1" >&2
  exit 1
}

has cargo || fail 'cargo was not found; install Rust from https://rustup.rs'
has "${CC:-cc}" || fail 'no C compiler was found; install build-essential, gcc or the Xcode command line tools'

for crate in shim daemon; do
  cargo install --locked --root "$root" --path "$checkout/$crate" "$@"
done

echo
"$root/bin/sshmcpd" demo

has ssh || echo 'Real hosts need the OpenSSH client, which is not installed.'
case :$login_path: in
*":$root/bin:"*) ;;
*) echo "Add $root/bin to your PATH first." ;;
esac
