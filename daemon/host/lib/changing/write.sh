# What the programs that write have in common. Only this file, write_file.sh, watcher.sh and the
# programs themselves read a record, and they never change it. They pass all else as arguments.
# record given: the path that the caller named
# record path: where the plan took it to lead
# record name: the last name of that, cut short
# record may_lose: true if the plan knew that what is there cannot be saved
# record key: the name of its lock
# record tag: a random name for this run
# record nonce: another, which other users can see
# record source: text, stream ($bytes from the daemon) or tree (the same, as tar)
# record bytes: how many the daemon will send
# record wanted_mode: what the caller asked for, if anything
# record owner: the same
# record first_mode: the mode for a file or tree that is new, if not the umask's
# record merges: true if a tree goes into the directory that is there
# record verify: true to compare checksums
# record precondition: none, must-be-absent, still-missing, unchanged-since or same-ending. With the last,
#   the content is appended
# record wanted_stamp: what an unchanged file has, or for same-ending what ending_of says of it
# record pending: if the write may be taken back, a name for its watcher's directory
. lib/prelude.sh
. lib/file_state.sh
. lib/changing/keep_write.sh
. lib/changing/lock.sh
. lib/changing/stage.sh
. lib/changing/replace.sh

exec 2>&1
mask=$(umask) examined=''
umask 077

# Succeeds if the write would lose what it has just inspected. A file never replaces a directory.
would_lose() {
  [ "$lossy" = true ] && [ "$precondition" != must-be-absent ] && { [ ! -d "$place" ] || [ "$source" = tree ]; }
}

# Clears $is_as_planned unless the file is where, and what, the plan took it to be.
compare_with_plan() {
  inspect "$given" false
  [ "$place" = "$path" ] || is_as_planned=false
  if [ "$may_lose" = false ] && would_lose; then is_as_planned=false; fi
}

check_precondition() {
  case $precondition in
  must-be-absent) [ ! -e "$path" ] || fail exists ;;
  still-missing) [ ! -e "$path" ] || fail changed ;;
  unchanged-since) { [ -f "$held_file" ] && [ "$(stamp "$held_file")" = "$wanted_stamp" ]; } || fail changed ;;
  same-ending) { [ -f "$held_file" ] && [ "$(ending_of "$held_file")" = "$wanted_stamp" ]; } || fail changed ;;
  esac
}

# Fails unless the path can be written. It leaves what is there examined, and makes missing directories.
check_target() {
  [ ! -L "$path" ] || fail link
  # An edit may have started from what the file held a while ago.
  [ "$precondition" != unchanged-since ] || { [ -f "$path" ] && [ -r "$path" ]; } || fail changed
  if [ ! -e "$path" ]; then
    ids='' device='' inode=''
    locate "$path"
    case $below/ in */../*) fail climbs ;; esac
    if [ ! -d "$directory/" ]; then
      keep_for_undo "${number}d" created "$directory" created || fail unsaved
      (umask "$mask" && make_directories "$directory") || fail
    fi
  elif [ "$precondition" = must-be-absent ]; then
    fail exists
  elif [ -d "$path" ]; then
    [ "$source" = tree ] || fail directory
    examine "$path"
  else
    [ -f "$path" ] || fail special
    [ "$source" != tree ] || fail file
    [ "$examined" = "$path" ] || examine "$path"
  fi
}

# Removes $staged, $private_directory, $obsolete, $unwatched and $lock. One rm does it all, since each
# program costs time. The lock goes last.
clean_up() {
  set --
  [ -e "$staged" ] || staged=
  for leftover in "$staged" "$private_directory" "$obsolete" "$unwatched" "$lock"; do
    [ -z "$leftover" ] || set -- "$@" "$leftover"
  done
  [ $# = 0 ] || discard "$@" 2>/dev/null
}

write_one() {
  directory=${path%/*} staged='' private_directory='' obsolete='' unwatched=''
  mark file
  check_target
  # What runs on in the background must not keep a filesystem busy.
  cd / || fail
  trap clean_up EXIT
  trap 'exit 1' TERM HUP PIPE
  "$put"
  for other in "$directory"/.upload-????????????."$name"; do
    if [ -e "$other" ] && [ "$other" != "$directory/.upload-$tag.$name" ]; then mark beside && printf %s "$other"; fi
  done
}

# Each record has traps and variables of its own.
write_apart() (write_one)

# Writes each record with the command $1. Nothing is touched unless every file is as planned.
write_all() {
  put=$1 is_as_planned=true
  for_each_record compare_with_plan
  mark checked
  [ "$is_as_planned" = true ] || exit
  [ -z "$checkpoint_name" ] || begin_keeping
  for_each_record write_apart
  [ -z "$checkpoint_name" ] || seal_checkpoint
}
