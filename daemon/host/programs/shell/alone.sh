# shellcheck shell=sh disable=SC2015,SC2034,SC2086,SC3013 # The frame reads the result; stat is split into fields; -ef is in every shell.
# Finds out, with no fork, whether a piece of work has left any process behind. Only Linux can tell.
#
# /proc/loadavg ends with the pid that was given out last, and $ssh_mcp_pid is what it said before the
# work. Whatever the work has left has a later pid, and it or one of its ancestors has lost its parent.
# The variables stay in the warm shell, which is why they have such names.

# Succeeds if the process $ssh_mcp_pid may be the work's. Its arguments are the fields of its stat.
ssh_mcp_is_left() {
  [ "$2" -gt 1 ] && [ "$2" != $$ ] || return 0
  [ "/proc/$ssh_mcp_pid/fd/1" -ef /proc/$$/fd/1 ] || [ "/proc/$ssh_mcp_pid/fd/2" -ef /proc/$$/fd/1 ] && return
  # Some hosts give orphans to another process than init.
  read -r ssh_mcp_line <"/proc/$2/stat" || return 0
  set -- "$4" ${ssh_mcp_line##*) }
  [ "$1" != "$5" ] && [ "$1" != "$ssh_mcp_pid" ]
}

# Succeeds if no process since $ssh_mcp_pid is the work's.
ssh_mcp_none_is_left() {
  set -- "$ssh_mcp_pid"
  # It looks again, since a process can hand over to a child while this goes through the pids.
  while read -r _ _ _ _ ssh_mcp_last </proc/loadavg; do
    [ "$ssh_mcp_last" -ge "$ssh_mcp_pid" ] && [ "$ssh_mcp_last" -le $(($1 + 300)) ] || return
    [ "$ssh_mcp_pid" != "$ssh_mcp_last" ] || return 0
    while [ "$ssh_mcp_pid" -lt "$ssh_mcp_last" ]; do
      ssh_mcp_pid=$((ssh_mcp_pid + 1))
      [ -e "/proc/$ssh_mcp_pid" ] && read -r ssh_mcp_line <"/proc/$ssh_mcp_pid/stat" || continue
      ! ssh_mcp_is_left ${ssh_mcp_line##*) } || return
    done
  done
  return 1
}

# The work shares the shell's output streams, and may have left the stream $1 non-blocking.
ssh_mcp_blocks() {
  { read -r _ && read -r _ ssh_mcp_line; } <"/proc/$$/fdinfo/$1" && [ $((ssh_mcp_line & 2048)) = 0 ]
}

# Sets $ssh_mcp_alone to the word of frame::ALONE if the shell is as it was, and otherwise to nothing.
ssh_mcp_look() {
  ssh_mcp_alone=''
  ssh_mcp_blocks 1 && ssh_mcp_blocks 2 && ssh_mcp_none_is_left 2>/dev/null && ssh_mcp_alone=alone
}
