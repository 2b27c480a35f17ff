# BusyBox tells root that all is writable, even on a read-only filesystem. rmdir finds that out before it
# looks for the name, and so changes nothing.
is_writable() {
  [ -w "$1" ] || return
  # shellcheck disable=SC3067 # Every shell has -O.
  [ -O / ] || return 0
  case $(LC_ALL=C rmdir "$1/.ssh-mcp-absent" 2>&1) in *Read-only*) false ;; esac
}
