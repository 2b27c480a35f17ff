# Says for each place whether it could be kept now, and what is in it.
# input for_root: true if root will keep them, although the login runs this
# record place: its number
# record target: its path
# record is_glob: true if that is a glob
# record use: as measure.awk takes it
# record work: as places.sh takes it, like the next four
# record origin: a path
# record origin_is_glob: true or false
# record landing: a word
# record tests: quoted words
# record limit_kb: the most that is worth keeping of it, if there is such a limit
. lib/prelude.sh
. lib/undo/measure.sh
. lib/writable.sh

copy() { true; }
link() { true; }
database() { if has_journal "$1" && is_sqlite "$1" && ! has sqlite3; then gaps="$gaps live"; fi; }

can_write_store() {
  above=$store
  while [ ! -d "$above/" ]; do above=${above%/*}; done
  is_writable "$above/" || { obstacle=store && return 1; }
}

survey() {
  if [ "$for_root" = true ]; then disk=~root; else disk=$store; fi
  if measure_place '' && { [ "$for_root" = true ] || can_write_store; } && { [ "$kb" -le 64 ] || has_room "$disk" "$taken_kb"; }; then
    keep_all
    used_kb=$((used_kb + kb)) taken_kb=$((taken_kb + kb))
    # shellcheck disable=SC2086 # Our own words.
    mark saving kept "$place" "$files" $gaps
  else
    mark saving missed "$place" "$obstacle"
  fi
}

has_getfacl=false has_getcap=false used_kb=0 taken_kb=0
[ "$for_root" = true ] || count_used
for_each_record survey
