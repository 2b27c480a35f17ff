# The operations of an undo. Each works in the current directory, on the names "$@". What it replaces or
# removes goes to the directory $aside first. Some take their content from the quoted words $sources.
. lib/undo/listing.sh
. lib/changing/copies.sh
. lib/changing/lock.sh
. lib/changing/place.sh

# Fails unless the names are still the files that the daemon saw. It waits for our own writes of them.
check_unchanged() {
  for key in ${keys-}; do wait_for_writers "$key" none none || { echo 'another write of it is under way' && return 1; }; done
  found=$(stat_each "$@" | sed -n 's/^[0-9a-f]* [0-9]* [0-9]* [0-9]* [0-9]* \([0-9]*\) [0-9]* [0-9-]* \([0-9]*\) [^.]*\.\([0-9]*\) .*/\1 \2.\3/p')
  [ "$found" = "${stamps:?}" ] || { echo 'it keeps changing' && return 1; }
}

# uutils 0.0.30 copies a link to a directory only to a full name.
copy_aside() {
  mkdir -p "${aside:?}" && can_hold_aside || return
  cp -a "$@" "$aside/" || for name; do cp -aT "$name" "$aside/$name" 2>/dev/null || { drop_aside "$@" && return 1; }; done
}

can_hold_aside() {
  kb=${aside_kb:?}
  [ "$kb" -le 1024 ] || has_room "$aside" 0 || { echo 'the disk of ~/.ssh-mcp has no room to keep what is there now' && return 1; }
}

# Removes what may be half a copy of the names that are still here.
drop_aside() {
  for name; do ! is_there "$name" || rm -f "$aside/$name"; done
  true
}

move_aside() {
  mkdir -p "$aside" && examine "$aside" || return
  store_device=$device
  examine .
  { [ "$device" = "$store_device" ] || can_hold_aside; } && check_unchanged "$@" || return
  move_into "$aside/" -f "$@" || { drop_aside "$@" && return 1; }
}

# Runs the command "$@" with the sources and a place for them in a new directory, which it enters, so
# that no other user can put a link in its place. $only is the name for a single source.
stage() {
  discard "${staging:?}"
  # shellcheck disable=SC3067 # Every shell has -O.
  mkdir -m 700 "$staging" && cd -P "$staging" && [ -O . ] && [ "$PWD" = "${directory?}/$staging" ] || return
  eval "set -- \"\$@\" ${sources:?}"
  # uutils 0.0.17 gives directories the umask, so they stay closed until they get their modes.
  "$@" "${only:-./}"
}

# Moves the names from $3 on into the directory $1, with the option $2. uutils 0.0.30 moves a link that
# leads nowhere only to a full name.
move_into() {
  into=$1 option=$2
  shift 2
  mv "$option" "$@" "$into" || for name; do
    is_there "$name" || continue
    { [ -L "$name" ] || [ -L "$into$name" ]; } || return
    mv "$option" -T "$name" "$into$name" && continue
    # It takes a link to a directory for the directory. The link has been copied aside.
    { [ "$option" = -f ] && [ -L "$into$name" ] && [ -d "$into$name" ]; } || return
    rm -f "$into$name" && mv -T "$name" "$into$name" || return
  done
}

# To move a directory takes the right to write to it. A later operation sets its mode.
open_directories() {
  for name; do
    if is_directory "$name" && [ ! -w "$name" ]; then chmod u+w "$name"; fi
  done
}

# Writes the source into the one file $1, with the same care as a write.
overwrite_file() {
  examine "$1"
  take_lock "$keys" "$device" "$inode" undo
  eval "source=$sources"
  if keys='' check_unchanged "$1" && copy_aside "$1"; then
    [ "$is_root" = true ] || owner=
    put_in_place overwrite "${source:?}" "$1" "${wanted_mode:?}" "$owner" "$aside/$1" && { touch -r "$source" "$1" 2>/dev/null || true; }
  else
    false
  fi
  is_written=$?
  [ "${failure-}" != torn ] || echo 'It MAY BE HALF WRITTEN. The change stays saved, so repeat the undo.'
  rm -f "$lock"
  return "$is_written"
}

# The owner comes first, since a change of it drops the rest. Each of these may be unset. uutils
# refuses all names if one is not UTF-8.
set_attributes() {
  for name; do [ ! -L "$name" ] || [ -z "$wanted_mode" ] || return; done
  [ -z "$owner" ] || chown -h "$owner" "$@" || for name; do chown -h "$owner" "$name"; done 2>/dev/null
  [ -z "${acl-}" ] || { setfacl -b "$@" && { [ "$acl" = none ] || setfacl --set "$acl" "$@"; }; }
  # With fewer than five digits, GNU chmod leaves the setgid bit of a directory alone.
  [ -z "$wanted_mode" ] || chmod "0$wanted_mode" "$@" || for name; do chmod "0$wanted_mode" "$name"; done 2>/dev/null
  [ -z "${file_capabilities-}" ] || for name; do
    if [ "$file_capabilities" = none ]; then setcap -r "$name"; else setcap "$file_capabilities" "$name"; fi
  done
}

remove_directories() {
  rmdir "$@" 2>/dev/null && return
  for name; do
    is_directory "$name" || continue
    # shellcheck disable=SC2012 # The names are only shown.
    held=$(ls -A "$name" | head -n 3 | tr '\n' ' ')
    if [ -n "$held" ]; then mark holds && printf '%s/%s' "${name#./}" "${held% }" && mark words; else rmdir "$name"; fi
  done
  return 1
}

move_back() {
  for name; do ! is_there "$name" || return; done
  eval "set -- $sources"
  for source; do (is_in_place "${source%/*}") || return; done
  # Between filesystems, uutils makes the directories anew.
  umask "${mask:?}"
  mv -n "$@" "${only:-./}"
}

# Carries out the operation $1 on the names that follow.
carry_out() {
  operation=$1 only=''
  shift
  [ $# != 1 ] || only=$1
  case $operation in
  make) mkdir -m 700 "$@" ;;
  bring) stage cp -a && open_directories "$@" && move_into ../ -n "$@" ;;
  replace) stage cp -a && cd .. && check_unchanged "$@" && copy_aside "$@" && cd -P "$staging" && move_into ../ -f "$@" ;;
  link) stage ln && cd .. && check_unchanged "$@" && cd -P "$staging" && mv -f "$@" ../ ;;
  overwrite) overwrite_file "$1" ;;
  remove) move_aside "$@" ;;
  # A file that has other names, or that is open, could still be written in the store.
  unlink) copy_aside "$@" && check_unchanged "$@" && rm -f "$@" ;;
  remove-directory) remove_directories "$@" ;;
  move) move_back "$@" ;;
  attributes) set_attributes "$@" ;;
  esac
}
