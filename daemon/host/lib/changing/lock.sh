# shellcheck shell=sh disable=SC2154 # The daemon and earlier files set the variables.
# Takes the lock that writers.sh describes. It is never held while waiting for the daemon's input,
# which over a silent link can take hours.

find_own_pid() {
  { read -r pid _ </proc/self/stat; } 2>/dev/null || pid=$(exec sh -c 'echo $PPID')
}

# Sets $own_entry to the name under which the process $1 announces itself.
name_entry() {
  find_start "$1"
  own_entry=$locks/.ssh-mcp-lock.$key.$device-$inode.$nonce.$start.$1
}

# Makes the file $1 with the content $2, unless it exists.
create() {
  set -C
  { printf %s "$2" >"$1"; } 2>/dev/null
  set +C "$?"
  return "$1"
}

# Each writer announces itself first and looks for others second, so of two at least one steps back.
take_lock() {
  find_own_pid
  name_entry "$pid"
  lock=$own_entry
  while create "$lock" ''; do
    # One look can miss both entries of a lock that is being handed to its guard.
    find_writer || find_writer || return 0
    rm -f "$lock"
    pause $((10 + pid % 20))
    wait_for_writers || fail busy "$writer"
  done
  lock=
  wait_for_writers || fail busy "$writer"
  mark unlocked
}
