#!/bin/sh
# Starts the shim for this machine. A bundle's manifest can choose by system, but not by processor.
set -eu

system=$(uname -s | tr '[:upper:]' '[:lower:]')
processor=$(uname -m | sed 's/arm64/aarch64/')
for programs in "$(dirname -- "$0")/$processor"-*-"$system"*; do
  [ -d "$programs" ] || { echo "This bundle has no ssh-mcp for $system on $processor." >&2 && exit 1; }
done
# Some clients unpack a bundle without its modes.
[ -x "$programs/ssh-mcp" ] || chmod +x "$programs/ssh-mcp" "$programs/sshmcpd"
exec "$programs/ssh-mcp" "$@"
