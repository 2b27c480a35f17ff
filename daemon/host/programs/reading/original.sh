# shellcheck shell=sh disable=SC2154 # The daemon and earlier files set the variables.
# Prints the file $path between two stamps. If $waits is true, no write of ours is under way at either.
. lib/prelude.sh
. lib/paths.sh
. lib/digest.sh
. lib/file_state.sh
. lib/writers.sh

settle() {
  [ "$waits" = false ] || wait_for_writers || {
    mark busy "$writer"
    exit
  }
}

inspect "$path"
settle
is_readable "$path" -f || exit
[ "${size:-0}" -le "$most" ] || {
  mark large
  exit
}
mark before && stamp "$path"
mark content && cat "$path" && settle && mark after && stamp "$path"
