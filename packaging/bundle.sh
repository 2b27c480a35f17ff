#!/bin/sh
# Makes one MCPB bundle of the archives that archive.sh has left in a directory, and the server.json
# that lists it in the MCP registry. Both go into that directory. Needs mcpb, from @anthropic-ai/mcpb.
#
#   bundle.sh OWNER/REPOSITORY DIRECTORY
set -eu
umask 022

here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
repository=${1:?name the repository on GitHub, as OWNER/REPOSITORY}
directory=$(CDPATH='' cd -- "${2:?name the directory of the archives}" && pwd)
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$here/../Cargo.toml")
bundle=$directory/ssh-mcp-$version.mcpb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fill_in() {
  sed -e "s|@REPOSITORY@|$repository|g" -e "s|@VERSION@|$version|g" -e "s|@SHA256@|${sha256-}|" "$here/bundle/$1"
}

for archive in "$directory/ssh-mcp-$version"-*.tar.gz; do
  name=$(basename "$archive" .tar.gz)
  programs=$work/${name#"ssh-mcp-$version-"}
  mkdir "$programs"
  tar -C "$programs" --strip-components 1 -xzf "$archive" "$name/ssh-mcp" "$name/sshmcpd"
done
cp "$here/bundle/start.sh" "$here/../LICENSE" "$work/"
fill_in manifest.json >"$work/manifest.json"
# This checks the manifest too.
mcpb pack "$work" "$bundle" >&2

sha256=$(sha256sum "$bundle" | cut -d' ' -f1)
fill_in server.json >"$directory/server.json"
echo "$bundle"
