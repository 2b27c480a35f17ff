#!/bin/sh
# Builds a Debian package, and prints its path. Needs dpkg-dev, and no root.
#
#   deb.sh [OUTPUT_DIRECTORY [DIRECTORY_OF_BUILT_PROGRAMS]]
set -eu
umask 022

checkout=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$checkout/target}
output=${1:-$target/debian}
programs=${2:-$target/release}
if [ $# -lt 2 ]; then
  cargo build --locked --release --manifest-path "$checkout/Cargo.toml" --target-dir "$target" -p ssh-mcp -p sshmcpd
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/debian/ssh-mcp
share=$tree/usr/share
mkdir -p "$output" "$tree/DEBIAN" "$share/man/man1" "$share/bash-completion/completions" \
  "$share/zsh/vendor-completions" "$share/fish/vendor_completions.d"

for name in ssh-mcp sshmcpd; do
  program=$tree/usr/bin/$name
  install -Ds "$programs/$name" "$program"
  "$program" manual "$share/man/man1"
  "$program" completions bash >"$share/bash-completion/completions/$name"
  "$program" completions zsh >"$share/zsh/vendor-completions/_$name"
  "$program" completions fish >"$share/fish/vendor_completions.d/$name.fish"
done
gzip -9n "$share"/man/man1/*
install -Dm644 -t "$tree/usr/lib/systemd/user" "$checkout"/packaging/systemd/*
install -Dm644 -t "$share/ssh-mcp" "$checkout/packaging/profiles.schema.json" "$checkout/packaging/example.mcp.json"
cp -R "$checkout/packaging/claude-plugin" "$share/ssh-mcp/"
install -Dm644 -t "$share/doc/ssh-mcp/docs" "$checkout"/docs/*.*
install -m644 "$checkout/README.md" "$checkout/CHANGELOG.md" "$share/doc/ssh-mcp/"
install -m644 "$checkout/LICENSE" "$share/doc/ssh-mcp/copyright"

version=$("$tree/usr/bin/sshmcpd" --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
# dpkg-shlibdeps runs only beside a debian/control.
: >"$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O "$tree"/usr/bin/*)
cat >"$tree/DEBIAN/control" <<CONTROL
Package: ssh-mcp
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-ssh-mcp} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$tree/usr" | cut -f1)
Depends: ${libraries#shlibs:Depends=}, openssh-client (>= 1:8.5)
Suggests: sudo, tmux
Section: net
Priority: optional
Description: MCP server that lets an AI agent operate servers over SSH
 Reads and routine changes run at once. Anything destructive or privileged
 waits in a terminal window until a person has seen it and said yes.
CONTROL

package=$output/ssh-mcp_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$tree" "$package" >&2
echo "$package"
