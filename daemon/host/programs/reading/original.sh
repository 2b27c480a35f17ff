# Prints a file between two stamps.
# input path: the file
# input key: the name of its lock
# input waits: true if no write of ours may be under way at either stamp
# input most: the size up to which it is printed
. lib/prelude.sh
. lib/file_state.sh
. lib/writers.sh

settle() {
  [ "$waits" = false ] || wait_for_writers "$key" "${device-}" "${inode-}" || {
    mark busy "$writer"
    exit
  }
}

inspect "$path" false
settle
is_readable "$path" -f || exit
[ "${size:-0}" -le "$most" ] || {
  mark large
  exit
}
mark before && stamp "$path"
mark content && cat "$path" && settle && mark after && stamp "$path"
