# shellcheck shell=sh
# Precedes every script of ours. The daemon sets $marker.
LC_ALL=C
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
export LC_ALL PATH

# Starts a section of the output. A label is our own words, never a name from the host.
mark() { printf '%s %s\n' "${marker:?}" "$*"; }

has() { command -v "$1" >/dev/null 2>&1; }
