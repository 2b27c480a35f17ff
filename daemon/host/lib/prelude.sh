# This runs before each of our scripts. The daemon sets $marker.
# shellcheck disable=SC2034 # A script that starts the caller's text restores these two.
login_path=$PATH login_locale=${LC_ALL-}
LC_ALL=C
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
export LC_ALL PATH

# Starts a section of the output. A label must be our own words, never a name from the host.
mark() { printf '%s %s\n' "${marker:?}" "$*"; }

has() { command -v "$1" >/dev/null 2>&1; }
