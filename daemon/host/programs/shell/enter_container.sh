# Makes a shell inside a container like a login's: it has a home that it can write, and starts there.
# Images often run as a user who has no home, and our locks and saved changes need one.
. lib/writable.sh

if [ ! -d "${HOME-}" ] || ! is_writable "$HOME"; then
  # Those that are likelier to outlast a restart come first.
  for ssh_mcp_home in /var/tmp /tmp /dev/shm; do
    ssh_mcp_home=$ssh_mcp_home/ssh-mcp-home-$(id -u)
    mkdir -m 700 "$ssh_mcp_home" 2>/dev/null
    # shellcheck disable=SC3067 # dash and BusyBox have -O.
    if [ -O "$ssh_mcp_home" ] && [ ! -L "$ssh_mcp_home" ]; then
      export HOME="$ssh_mcp_home"
      break
    fi
  done
fi
unset -f is_writable
cd "$HOME" 2>/dev/null || { export HOME=/ && cd /; } || exit
