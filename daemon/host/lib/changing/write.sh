# shellcheck shell=sh disable=SC2154,SC2034,SC2030,SC2031 # The daemon and earlier files share the variables.
# shellcheck disable=SC2015 # `a && b || fail` is meant.
# Puts files in place. Each record has:
#   given                  the path that the caller named
#   path, name             where the plan took it to lead, and that last name cut short
#   may_lose               true if the plan knew that what is there cannot be saved
#   key                    the name of its saved versions and of its lock
#   tag, nonce             random names for this run; other users can see the nonce
#   wanted_mode, owner     what the caller asked for, if anything
#   first_mode             the mode for a file or tree that is new, if not the umask's
#   merges, excluded       for a tree: true to keep all that is there, or else globs for what to keep
#   verify                 true to compare checksums
#   precondition           none, absent, missing, or unchanged with $wanted_stamp
#   pending                if the write awaits a validate, a name for its guard's directory
#   source                 text      $text, whose sum is $wanted_sum
#                          stream    $bytes from the daemon
#                          tree      the same, as a tar archive
#                          version   the newest saved version
exec 2>&1
mask=$(umask) examined=''
umask 077

fail() {
  mark failed "$@"
  exit 1
}

# Sets $surprise unless the file is where, and what, the plan took it to be.
compare_with_plan() {
  inspect "$given"
  [ "$place" = "$path" ] || surprise=1
  [ "$lossy" = false ] || [ "$may_lose" = true ] || [ "$precondition" = absent ] || { [ -d "$place" ] && [ "$source" != tree ]; } || surprise=1
}

check_precondition() {
  case $precondition in
  absent) [ ! -e "$path" ] || fail exists ;;
  missing) [ ! -e "$path" ] || fail changed ;;
  unchanged) [ -f "$path" ] && [ "$(stamp "$path")" = "$wanted_stamp" ] || fail changed ;;
  esac
}

check_target() {
  [ ! -L "$path" ] || fail link
  if [ ! -e "$path" ]; then
    old_ids='' device='' inode=''
    locate "$path"
    case $below/ in */../*) fail climbs ;; esac
    [ "$source" = version ] && return
    [ ! -d "$directory/" ] || return
    # What is saved then is the first directory that is missing.
    save_for_undo
    (umask "$mask" && mkdir -p "$directory/") || fail
    return
  fi
  [ "$precondition" != absent ] || fail exists
  if [ -d "$path" ]; then
    [ "$source" = tree ] || fail directory
    [ "$merges" = false ] || { examine "$path" && old_ids=$ids && return; }
    examine "$directory/" && above=$device && examine "$path"
    [ "$device" = "$above" ] || fail mount
    case $(sed 's/\\040/ /g' /proc/mounts 2>/dev/null) in *" $path/"*) fail holds-mount ;; esac
  else
    [ -f "$path" ] || fail special
    [ "$source" != tree ] || fail file
    [ "$examined" = "$path" ] || examine "$path"
  fi
  old_ids=$ids
}

# One rm does it all, since each program costs time. The lock goes last.
clean_up() {
  set --
  [ ! -e "$staged" ] || set -- "$staged"
  [ -z "$obsolete" ] || set -- "$@" "$obsolete"
  [ -z "$pending" ] || [ -n "$fingerprint" ] || set -- "$@" "$locks/$pending"
  [ -z "$lock" ] || set -- "$@" "$lock"
  [ $# = 0 ] || discard "$@" 2>/dev/null
}

put() (
  directory=${path%/*} staged='' obsolete='' fingerprint='' mounts='' own_mode='' own_ids='' rights='' is_saved=false
  mark file
  check_target
  # What runs on in the background must not keep a filesystem busy.
  cd / || fail
  trap clean_up EXIT
  trap 'exit 1' TERM HUP PIPE
  if [ "$source" = tree ]; then put_tree; else put_file; fi
  for other in "$directory"/.upload-????????????."$name"; do
    [ ! -e "$other" ] || [ "$other" = "$staged" ] || { mark beside && printf %s "$other"; }
  done
)

# Nothing is touched unless every file is as planned.
surprise=
for_each_record compare_with_plan
mark checked
[ -z "$surprise" ] || exit
for_each_record put
[ -z "$change_id" ] || seal_change
