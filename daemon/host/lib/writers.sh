# Finds out who is writing a file.
#
# A writer announces itself with an empty file, .ssh-mcp-lock.KEY.INODE.NONCE.START.PID, in a directory
# that all users share. The entry counts only while that very process lives, so none is ever stale, and
# nobody has to remove another user's. flock would not do: many hosts lack it, and a program that
# locks its own file would keep us out.
for locks in /dev/shm /tmp; do
  [ -k "$locks" ] && [ -w "$locks" ] && break
done
lock='' waited_ms=0

# Sets $start to when the process $1 started. It fails if no such process can be seen.
find_start() {
  if [ -r /proc/self/stat ]; then
    { read -r line <"/proc/$1/stat"; } 2>/dev/null || return
    # shellcheck disable=SC2086 # This splits the fields that follow the name of the process.
    set -- ${line##*) }
    if [ "$1" = Z ]; then start=ended; else start=${20}; fi
  else
    start=$(TZ=UTC0 ps -o lstart= -p "$1" 2>/dev/null | tr -cd 0-9)
    [ -n "$start" ]
  fi
}

# Succeeds if the process $1, which started at $2, still runs.
is_running() {
  if find_start "$1"; then
    [ "$start" = "$2" ]
  else
    # The host may hide the processes of other users.
    case $(kill -0 "$1" 2>&1) in *ermitted*) true ;; *) false ;; esac
  fi
}

# Succeeds, and sets $writer, if another process has announced itself for the key $1, or for the
# device $2 and the inode $3.
find_writer() {
  for entry in "$locks"/.ssh-mcp-lock.*; do
    case $entry in "$lock") continue ;; *".$1."* | *".$2-${3:-none}."*) ;; *) continue ;; esac
    writer=${entry##*.} entry=${entry%.*}
    case $writer in '' | *[!0-9]*) continue ;; esac
    is_running "$writer" "${entry##*.}" && return
  done
  return 1
}

# Sleeps for $1 milliseconds, from 1 to 999, or for a second where sleep takes no fractions.
pause() {
  thousandths=$((1000 + $1))
  if sleep "0.${thousandths#1}" 2>/dev/null; then waited_ms=$((waited_ms + $1)); else sleep 1 && waited_ms=$((waited_ms + 1000)); fi
}

# Takes the arguments of find_writer. It gives up before an MCP client would.
wait_for_writers() {
  while find_writer "$@"; do
    [ "$waited_ms" -lt 40000 ] || return
    pause $((waited_ms < 500 ? 10 : 100))
  done
}
