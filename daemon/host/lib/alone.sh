# Finds out, with no fork, whether a piece of work has left any process behind. Only Linux can tell.
#
# /proc/loadavg ends with the pid that was given out last. Whatever the work has left has a later pid
# than the one from before the work, and it or one of its ancestors has lost its parent.
# The variables stay in the warm shell, which is why they have such names.

# Succeeds if the process $1 may be the work's. The fields of its stat follow, from its state on.
# shellcheck disable=SC2086,SC3013 # stat is split into fields, and every shell has -ef.
ssh_mcp_is_left() {
  if [ "$3" -le 1 ] || [ "$3" = $$ ]; then return 0; fi
  if [ "/proc/$1/fd/1" -ef /proc/$$/fd/1 ] || [ "/proc/$1/fd/2" -ef /proc/$$/fd/1 ]; then return 0; fi
  # Some hosts give orphans to another process than init, which is then in another session.
  read -r ssh_mcp_line <"/proc/$3/stat" || return 0
  set -- "$1" "$5" ${ssh_mcp_line##*) }
  [ "$2" != "$6" ] && [ "$2" != "$1" ]
}

# Succeeds if no process after the pid $1 is the work's.
ssh_mcp_none_is_left() {
  ssh_mcp_pid=$1
  # It looks again, since a process can hand over to a child while this goes through the pids.
  while read -r _ _ _ _ ssh_mcp_last </proc/loadavg; do
    [ "$ssh_mcp_last" -ge "$ssh_mcp_pid" ] || return
    [ "$ssh_mcp_last" -le $(($1 + 300)) ] || return
    [ "$ssh_mcp_pid" != "$ssh_mcp_last" ] || return 0
    while [ "$ssh_mcp_pid" -lt "$ssh_mcp_last" ]; do
      ssh_mcp_pid=$((ssh_mcp_pid + 1))
      [ -e "/proc/$ssh_mcp_pid" ] || continue
      read -r ssh_mcp_line <"/proc/$ssh_mcp_pid/stat" || continue
      # shellcheck disable=SC2086 # stat is split into fields.
      if ssh_mcp_is_left "$ssh_mcp_pid" ${ssh_mcp_line##*) }; then return 1; fi
    done
  done
  return 1
}

# The work shares the shell's output streams, and may have left the stream $1 non-blocking.
ssh_mcp_blocks() {
  { read -r _ && read -r _ ssh_mcp_line; } <"/proc/$$/fdinfo/$1" && [ $((ssh_mcp_line & 2048)) = 0 ]
}

# Succeeds if the shell is as it was when $1 was the latest pid.
ssh_mcp_is_alone() { ssh_mcp_blocks 1 && ssh_mcp_blocks 2 && ssh_mcp_none_is_left "$1" 2>/dev/null; }
