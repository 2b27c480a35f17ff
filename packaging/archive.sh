#!/bin/sh
# Builds an archive of both programs for this machine's system, with its checksum, and prints its path.
#
#   archive.sh [OUTPUT_DIRECTORY [DIRECTORY_OF_BUILT_PROGRAMS]]
set -eu
umask 022

checkout=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$checkout/target}
output=${1:-$target/archives}
programs=${2:-$target/release}
if [ $# -lt 2 ]; then
  cargo build --locked --release --manifest-path "$checkout/Cargo.toml" --target-dir "$target" -p ssh-mcp -p sshmcpd
fi

version=$("$programs/sshmcpd" --version | cut -d' ' -f2)
name=ssh-mcp-$version-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$output" "$work/$name/packaging"
cp "$programs/ssh-mcp" "$programs/sshmcpd" "$work/$name/"
(cd "$checkout" && cp -R README.md CHANGELOG.md LICENSE docs "$work/$name/")
(cd "$checkout/packaging" && cp -R claude-plugin launchd systemd ./*.json "$work/$name/packaging/")
tar -C "$work" -cf - "$name" | gzip -n >"$output/$name.tar.gz"

cd "$output"
if command -v sha256sum >/dev/null; then
  sha256sum "$name.tar.gz"
else
  shasum -a 256 "$name.tar.gz"
fi >"$name.tar.gz.sha256"
echo "$PWD/$name.tar.gz"
