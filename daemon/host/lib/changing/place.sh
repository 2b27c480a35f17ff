# Puts a finished copy in the place of a file or a directory, for writes, undo and the lockout guard.
# Nothing here exits or prints a mark.
. lib/kinds.sh
. lib/digest.sh

# Gives the file $1 each of the modes $2 in turn.
set_modes() {
  for next_mode in $2; do chmod "$next_mode" "$1" || return; done
}

# Succeeds if a file of the mode $1 needs none of the modes $2. Only its owner may call chmod, even to
# change nothing.
has_modes() { [ -z "$2" ] || [ "${2#0}" = "$1" ]; }

# Prints the capabilities of the file $1, whose mode is $2. Only a program has a use for any.
capabilities_of() {
  case $2 in *[1357] | *[1357]? | *[1357]??) ;; *) return ;; esac
  has getcap && said=$(exec getcap "$1" 2>/dev/null) && printf %s "${said#"$1 "}"
}

# Gives the file $2 the capabilities $1, if any.
set_capabilities() { [ -z "$1" ] || setcap "$1" "$2" 2>/dev/null; }

# Writes $1 over the file $2 and only then cuts it to length, so that a full disk cannot take its
# blocks. It leaves the file examined.
overwrite() {
  if ! { true <>"$2"; } 2>/dev/null; then
    cat "$1" >"$2" && examine "$2"
    return
  fi
  cat "$1" 1<>"$2" || return
  examine "$2"
  length=$(($(wc -c <"$1"))) || return
  if [ -z "$links" ] || [ "$size" -gt "$length" ]; then dd if=/dev/null of="$2" bs=1 seek="$length" 2>/dev/null; fi
}

# Takes the last five arguments of put_in_place.
write_in_place() {
  examine "$2"
  mode_before=$mode
  # Writing drops them. Setting them as they are shows whether they can be put back.
  capabilities=$(capabilities_of "$2" "$mode")
  set_capabilities "$capabilities" "$2" || { failure=capabilities && return 1; }
  [ -r "$1" ] || chmod u+r "$1"
  # The mode comes first, so that a secret never lies under the old one.
  has_modes "$mode" "$3" || set_modes "$2" "$3" 2>/dev/null
  [ -w "$2" ] || chmod u+w "$2" 2>/dev/null
  if true >>"$2"; then
    if overwrite "$1" "$2"; then
      finish_in_place "$2" "$3" "$4" "$capabilities"
      return 0
    fi
    if [ -z "$5" ] || ! { cmp -s "$5" "$2" || overwrite "$5" "$2"; }; then failure=torn && return 1; fi
  fi
  examine "$2"
  has_modes "$mode" "$mode_before" || chmod "$mode_before" "$2"
  set_capabilities "$capabilities" "$2"
  return 1
}

# Gives the examined file $1 the modes $2, the owner $3 and the capabilities $4. The owner comes first,
# since a change of it drops the others.
finish_in_place() {
  if [ -n "$3" ] && [ "$3" != "$ids" ]; then
    chown "$3" "$1" 2>/dev/null || lapses="$lapses unowned"
    examine "$1"
  fi
  has_modes "$mode" "$2" || set_modes "$1" "$2" 2>/dev/null || lapses="$lapses unmoded"
  set_capabilities "$4" "$1" || lapses="$lapses incapable"
}

# Gives a path the content of a copy. Neither is a directory. The copy is gone if it was renamed.
#   $1       rename, overwrite, or either: to overwrite a file only if the rename is refused
#   $2, $3   the copy and the path
#   $4, $5   the modes and the owner that a file gets if it is overwritten, if any
#   $6       a file with the old content, if any, which is written back if overwriting fails
# Sets $lapses to what an overwritten file did not get. If it fails, the path is as it was, unless
# $failure is "torn".
put_in_place() {
  failure='' lapses=''
  # mv would put the copy inside a directory that has appeared, and call that success.
  [ ! -d "$3" ] || { failure=directory && return 1; }
  if [ "$1" = rename ] || ! is_file "$2" || ! is_file "$3"; then
    mv -f "$2" "$3"
  elif [ "$1" = overwrite ] || ! mv -f "$2" "$3" 2>/dev/null; then
    write_in_place "$2" "$3" "$4" "$5" "$6"
  fi
}

# Moves $1 to $2, unless something is there. To move a directory takes the right to write to it.
move_to_vacancy() {
  if is_there "$2"; then
    return 1
  elif is_directory "$1" && [ ! -w "$1" ]; then
    chmod u+w "$1" && mv "$1" "$2" && chmod u-w "$2"
  else
    mv "$1" "$2"
  fi
}

# Puts $1 in the place of $2, where either is a directory. What was there ends up as $3, or back in
# its place if this fails.
swap_in() {
  if is_there "$2"; then mv "$2" "$3" || return; fi
  move_to_vacancy "$1" "$2" && return
  if is_there "$3" && ! is_there "$2"; then mv "$3" "$2"; fi
  return 1
}
