# Replaces a file: by a rename if that loses nothing, and otherwise in place.
#
# To save time, a caller may look ahead: with start_mount_search, and by setting $rights to what
# `ls -ldn` says of the file and its copy. It empties $mount_search and $rights once they are stale.
. lib/mounts.sh
. lib/changing/append.sh
. lib/changing/fail.sh
. lib/changing/hold.sh
mount_search='' rights=''

# Gives $1, whose ids are $2, the owner $4 if there is one, and otherwise the ids $3. It fails if it
# can do neither. $5 is -R for a tree. Sets $ownership to what it tried first, and $given_owner to $4
# if that was applied.
set_owner() {
  given_owner=
  # A user alone leaves the group, which must then not be lost either.
  case $4 in '') ownership=$3 ;; *:*) ownership=$4 ;; *) ownership=$4${3:+:${3#*:}} ;; esac
  if [ -n "$4" ]; then
    chown ${5:+"$5"} "$ownership" "$1" 2>/dev/null && given_owner=$4 && return
    [ "$(id -u)" != 0 ] || fail owner
    mark lapse unowned
  fi
  [ "${3:-$2}" = "$2" ] || chown ${5:+"$5"} "$3" "$1" 2>/dev/null
}

# Succeeds if the copy $1 or the file $2 has an ACL. ls marks one with +, and on macOS attributes with @.
has_acl() {
  case " ${rights:-$(exec ls -ldnL "$1" "$2")}" in *[[:space:]]-[r-][w-]?[r-][w-]?[r-][w-]?[+@]*) true ;; *) false ;; esac
}

# Sets $obstacle unless the copy $1 gets the extended attributes and the label of the file $2.
copy_attributes() {
  preserved=xattr
  [ ! -e /sys/fs/selinux/enforce ] || preserved=xattr,context
  if [ -s "$1" ]; then has_content=true; else has_content=false; fi
  if cp --attributes-only --preserve=$preserved "$2" "$1" 2>/dev/null; then
    # Before coreutils 8.17, that emptied the copy.
    [ -s "$1" ] || [ "$has_content" = false ] || fail
  elif has getfattr; then
    attributes=$(getfattr -m - "$2" "$1" 2>/dev/null) && [ -z "$attributes" ] || obstacle=attributes
  elif [ -e /proc/self/mountinfo ]; then
    obstacle=unknown
  fi
}

# Succeeds if the file $1 has a flag that someone set with chattr. The others are the filesystem's own.
has_flags() {
  has lsattr && flags=$(exec lsattr -d "$1") || return
  case ${flags%% *} in *[AcCdjmsStux]*) true ;; *) false ;; esac
}

# Succeeds if a process that this user can see has the file $1 open for writing. Only files of the same
# name are looked at, since another may be on a filesystem that hangs.
has_writer() {
  case ${1##*/} in *[][*?\\]*) pattern='/*' ;; *) pattern="*/${1##*/}" ;; esac
  descriptors=$(exec find /proc/[0-9]*/fd -lname "$pattern" -perm -200)
  for descriptor in $descriptors; do
    # shellcheck disable=SC3013 # Every shell has -ef.
    [ "$descriptor" -ef "$1" ] && return
  done
  return 1
}

# The search for mounts of the file $1 takes as long as all the rest, so it runs alongside, with those
# for flags and writers.
start_mount_search() {
  {
    has_writer "$1" &
    writer_search=$!
    has_flags "$1" &
    mounts=$(find_mounts "$1")
    is_unknown=$?
    [ -z "$mounts" ] || exit 1
    wait "$writer_search" && exit 4
    wait $! && exit 3
    [ "$is_unknown" = 0 ] || exit 2
  } </dev/null >/dev/null 2>&1 &
  mount_search=$!
}

# Adds to $obstacle what the search has found, if one is running.
finish_mount_search() {
  [ -n "$mount_search" ] || return 0
  wait "$mount_search"
  case $? in
  0) ;;
  1) obstacle=mounted ;;
  3) obstacle=${obstacle:-flags} ;;
  4) obstacle=open ;;
  *) obstacle=${obstacle:-unknown} ;;
  esac
  mount_search=
}

# Sets $obstacle to what renaming the copy $1 over the file $2 would lose, apart from mounts and flags.
# The file has $3 links, and $4 is true if the copy has its owner.
find_obstacle() {
  if [ "${1%/*}" != "${beside?}" ]; then
    obstacle=directory
  elif [ "${3:-1}" != 1 ]; then
    obstacle=links
  elif [ "$4" = false ]; then
    obstacle=owner
  elif [ -z "$3" ]; then
    obstacle=unknown
  elif has_acl "$1" "$2"; then
    obstacle=attributes
  else
    copy_attributes "$1" "$2"
  fi
}

is_running_program() { [ -w "$1" ] && ! { true >>"$1"; } 2>/dev/null; }

# Gives a path the content of a copy.
#   $1, $2   the copy, best in the directory $beside, and the real path
#   $3, $4   the mode and the ids to give it, if not those that it has
#   $5, $6   the mode and the owner that the caller asked for, if any
#   $7       a command that runs at the last moment. It finds any old file as $held_file, and may set
#            $saved to a file with its content
#   $8       append, to add the copy to a file that is there
# Sets $obstacle to why the file was written in place, or to nothing. It fails as put_in_place does.
replace_file() {
  hold_directory "${2%/*}" || fail diverted
  held_name=$held_directory/${2##*/} held_file='' how=rename
  [ ! -L "$held_name" ] || fail link
  old_mode='' old_ids='' second_ids='' obstacle='' saved='' has_owner=true
  if [ -f "$held_name" ]; then
    { hold 9 "$2" && [ -f "$held" ]; } || fail diverted
    held_file=$held how=${8:-either}
    [ -n "$mount_search" ] || [ "$how" = append ] || start_mount_search "$2"
    examine "$held_file" "$1"
    old_mode=$mode old_ids=$ids
  fi
  # A symbolic mode starts from the one that the file would otherwise have.
  case $5 in [0-7]*) modes=$5 ;; *) modes=${3:-$old_mode}${5:+ $5} ;; esac
  # The owner comes before the mode, since a change of owner drops setuid bits.
  set_owner "$1" "$second_ids" "${4:-$old_ids}" "$6" || has_owner=false
  if [ "$how" = append ]; then
    obstacle=appended
  elif [ -n "$held_file" ]; then
    find_obstacle "$1" "$held_file" "$links" "$has_owner"
  elif [ "$has_owner" = false ]; then
    fail foreign
  fi
  # A copy that will not be renamed stays private. It lacks the file's ACL, and may lack its group.
  [ -n "$obstacle" ] || set_modes "$1" "$modes" || fail
  "$7"
  finish_mount_search
  # A running program cannot be written in place, and a mere doubt must not keep it from being replaced.
  if { [ "$obstacle" = unknown ] || [ "$obstacle" = flags ]; } && is_running_program "$held_file"; then
    obstacle=
    set_modes "$1" "$modes" || fail
    mark lapse unchecked
  fi
  if [ -n "$obstacle" ] && [ "$how" = either ]; then how=overwrite; fi
  # shellcheck disable=SC3013
  if ! is_file "$held_name"; then
    # If the file has vanished meanwhile, a private copy is renamed after all.
    [ -z "$obstacle" ] || set_modes "$1" "$modes" || fail
  elif [ -n "$held_file" ] && [ ! "$held_file" -ef "$held_name" ]; then
    fail changed
  fi
  put_in_place "$how" "$1" "$held_name" "$modes" "$ownership" "$saved" "$held_file" || return
  if [ -e "$1" ]; then obstacle=${obstacle:-refused}; else obstacle=; fi
  for lapse in $lapses; do mark lapse "$lapse"; done
  [ -z "$4$5$obstacle" ] || examine "$2"
  [ -z "$old_mode" ] || mark mode "$old_mode" "$mode"
}

# Compares the file $2 with its copy $1, if that is still there because the file was written in place.
# A file in /proc or /sys reads back in its own words.
read_back() {
  [ -e "$1" ] || return 0
  if [ "$how" = append ]; then
    has_gained "$1" "$2" || mark lapse unconfirmed
  elif [ ! -r "$2" ] || [ "$(stamp "$2")" != "$(stamp "$1")" ]; then
    mark lapse unconfirmed
  fi
}
