# Puts a finished copy in the place of a file or a directory, for writes, undo and the lockout guard.
# Nothing here exits or prints a mark.
. lib/kinds.sh
. lib/digest.sh

# An option with which mv never takes its destination for a directory, if one is known.
onto_name=

rename() { mv ${onto_name:+"$onto_name"} "$@"; }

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

# If that fails, this writes the old content $3 back.
overwrite_or_restore() {
  overwrite "$1" "$2" && return
  if [ -z "$3" ] || ! { cmp -s "$3" "$2" || overwrite "$3" "$2"; }; then failure=torn; fi
  return 1
}

# Takes the arguments $2 to $6 of put_in_place, with the file held open in place of its path. That
# follows as $6, since setcap takes no link. $7 is the command that writes.
write_in_place() {
  examine "$2"
  mode_before=$mode
  # Writing drops them. Setting them as they are shows whether they can be put back.
  capabilities=$(capabilities_of "$6" "$mode")
  set_capabilities "$capabilities" "$6" || { failure=capabilities && return 1; }
  [ -r "$1" ] || chmod u+r "$1"
  # The mode comes first, so that a secret never lies under the old one.
  has_modes "$mode" "$3" || set_modes "$2" "$3" 2>/dev/null
  [ -w "$2" ] || chmod u+w "$2" 2>/dev/null
  if true >>"$2" && "$7" "$1" "$2" "$5"; then
    finish_in_place "$2" "$3" "$4"
    set_capabilities "$capabilities" "$6" || lapses="$lapses incapable"
    return 0
  fi
  [ "$failure" != torn ] || return
  examine "$2"
  has_modes "$mode" "$mode_before" || chmod "$mode_before" "$2"
  set_capabilities "$capabilities" "$6"
  return 1
}

# Gives the examined file $1 the modes $2 and the owner $3. The owner comes first, since a change of it
# drops setuid bits.
finish_in_place() {
  if [ -n "$3" ] && [ "$3" != "$ids" ]; then
    chown "$3" "$1" 2>/dev/null || lapses="$lapses unowned"
    examine "$1"
  fi
  has_modes "$mode" "$2" || set_modes "$1" "$2" 2>/dev/null || lapses="$lapses unmoded"
}

# Gives a path the content of a copy. Neither is a directory. The copy is gone if it was renamed.
#   $1       rename, overwrite, or either: to overwrite a file only if the rename is refused. With
#            append.sh, also append
#   $2, $3   the copy and the path
#   $4, $5   the modes and the owner that a file gets if it is overwritten, if any
#   $6       a file with the old content, if any, which is written back if overwriting fails
#   $7       the file as hold.sh has it open, if it does
# Sets $lapses to what an overwritten file did not get. If it fails, the path is as it was, unless
# $failure is "torn".
put_in_place() {
  failure='' lapses=''
  # mv would put the copy inside a directory that has appeared, and call that success.
  [ ! -d "$3" ] || { failure=directory && return 1; }
  if [ "$1" = rename ] || ! is_file "$2" || ! is_file "$3"; then
    rename -f "$2" "$3"
  elif [ "$1" = append ]; then
    write_in_place "$2" "${7:-$3}" "$4" "$5" '' "$3" append
  elif [ "$1" = overwrite ] || ! rename -f "$2" "$3" 2>/dev/null; then
    write_in_place "$2" "${7:-$3}" "$4" "$5" "$6" "$3" overwrite_or_restore
  fi
}

# Moves $1 to $2, unless something is there. To move a directory takes the right to write to it.
move_to_vacancy() {
  if is_there "$2"; then
    return 1
  elif is_directory "$1" && [ ! -w "$1" ]; then
    chmod u+w "$1" && mv "$1" "$2" && chmod u-w "$2"
  else
    rename "$1" "$2"
  fi
}

# Puts $1 in the place of $2, where either is a directory. What was there ends up as $3, or back in
# its place if this fails.
swap_in() {
  if is_there "$2"; then rename "$2" "$3" || return; fi
  move_to_vacancy "$1" "$2" && return
  if is_there "$3" && ! is_there "$2"; then rename "$3" "$2"; fi
  return 1
}
