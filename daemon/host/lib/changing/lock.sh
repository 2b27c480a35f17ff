# Takes the lock that writers.sh describes. It is never held while waiting for the daemon's input,
# which over a silent link can take hours.
. lib/writers.sh
. lib/changing/fail.sh

find_own_pid() {
  { read -r pid _ </proc/self/stat; } 2>/dev/null || pid=$(exec sh -c 'echo $PPID')
}

# Sets $own_entry to the name under which the process $5 announces itself. The rest is as for take_lock.
name_entry() {
  find_start "$5"
  own_entry=$locks/.ssh-mcp-lock.$1.$2-$3.$4.$start.$5
}

# Makes the empty file $1, unless it exists.
create() {
  set -C
  { true >"$1"; } 2>/dev/null
  is_created=$?
  set +C
  return "$is_created"
}

# Locks the file with the key $1, the device $2 and the inode $3, and sets $lock. $4 is a random name.
# Each writer announces itself first and looks for others second, so of two at least one steps back.
take_lock() {
  find_own_pid
  name_entry "$@" "$pid"
  lock=$own_entry
  while create "$lock"; do
    # One look can miss both entries of a lock that is being handed to its watcher.
    find_writer "$@" || find_writer "$@" || return 0
    rm -f "$lock"
    pause $((10 + pid % 20))
    wait_for_writers "$@" || fail busy "$writer"
  done
  lock=
  wait_for_writers "$@" || fail busy "$writer"
  mark unlocked
}
