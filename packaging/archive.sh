#!/bin/sh
# Builds an archive of both programs, with its checksum, and prints its path. It is for this machine's
# system, or for the one in CARGO_BUILD_TARGET.
#
#   archive.sh [OUTPUT_DIRECTORY [DIRECTORY_OF_BUILT_PROGRAMS]]
set -eu
umask 022

checkout=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$checkout/target}
output=${1:-$target/archives}
programs=${2:-$target/${CARGO_BUILD_TARGET:+$CARGO_BUILD_TARGET/}release}
if [ $# -lt 2 ]; then
  cargo build --locked --release --manifest-path "$checkout/Cargo.toml" --target-dir "$target" -p ssh-mcp -p sshmcpd
fi

# The programs may be for another machine, so they are not asked. cargo binstall relies on this name.
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$checkout/Cargo.toml")
name=ssh-mcp-$version-${CARGO_BUILD_TARGET:-$(rustc -vV | sed -n 's/^host: //p')}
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
