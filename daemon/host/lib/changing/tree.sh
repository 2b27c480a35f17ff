# shellcheck shell=sh disable=SC2154,SC2034,SC2086,SC2015 # write.sh has the variables; $hasher is words; `a && b || fail` is meant.
# Puts a directory in place.

# The new tree, $tree, lies in a directory that nobody else can enter, whatever modes it has on its way.
stage_tree() {
  staged=$directory/.upload-$tag.$name
  # The directory may be a mount, or lie in one that is closed to the login.
  [ "$merges" = false ] || [ ! -d "$path" ] || staged=$path/.upload-$tag.$name
  tree=$staged/tree
  choose_stream_hasher
  has tar || fail no-tar
  # A default ACL overrides the umask.
  mkdir "$staged" && chmod go= "$staged" && mkdir "$tree" || fail
  mark send && take_bytes | (umask 0 && tar -xpf - -C "$tree") || fail
  mark sums
  [ -z "$hasher" ] || (cd "$tree" && find . -type f -exec $hasher {} +)
  wait_for_commit
}

# Gives the mode $2, if any, to all files in the directory $1.
set_file_modes() { [ -z "$2" ] || find "$1" -type f -exec chmod "$2" {} +; }

# Readies the new tree $2 to take the place of the old one, $1. $3 is the owner that it was given, if
# any, and $4 the mode that its files must get.
take_over() {
  old_states=$(list_states "$1") new_states=$(list_states "$2")
  [ -n "$old_states" ] || fail unlisted
  case $3 in
  '') inherit "$2" owner "$old_states" "$new_states" ;;
  *:*) ;;
  *) inherit "$2" group "$old_states" "$new_states" ;;
  esac || fail foreign-part
  inherit "$2" file-mode "$old_states" "$new_states" || fail
  inherit_acls "$1" "$2" "$old_states" "$new_states" || fail acls
  inherit_capabilities "$1" "$2" || fail capabilities
  set_file_modes "$2" "$4" || fail
  if [ -n "$excluded" ]; then
    (umask "$mask" && keep_excluded "$1" "$2") || fail
    # Where cp cannot keep an owner, it says nothing.
    [ -n "$3" ] || inherit "$2" owner "$old_states" "$(list_states "$2")" || fail foreign-part
  fi
  # These come last, since a directory may be closed to writing.
  inherit "$2" directory-mode "$old_states" "$new_states" || fail
  mark old-modes && printf '%s\n' "$old_states"
  mark new-modes && list_states "$2"
}

# Moves the directory $1 to $2, in another directory. That takes the right to write to it.
move_directory() {
  [ ! -w "$1" ] || { mv "$1" "$2"; return; }
  chmod u+w "$1" && mv "$1" "$2" && chmod u-w "$2"
}

move_entries() {
  find "$1/." ! -name . -prune -exec sh -c 'mv "$@" "$0"' "$2/" {} +
}

# A mount holds on to its file or directory wherever that is moved. So the old one, $1, takes the
# content and then the place of the new one, $2.
refill() {
  # What was excluded is the same file in both trees.
  # shellcheck disable=SC3013 # Every shell has -ef.
  [ ! "$1" -ef "$2" ] || return 0
  examine "$2"
  capabilities=
  if [ -f "$1" ] && [ -f "$2" ]; then
    capabilities=$(capabilities_of "$2" "$mode")
    cat "$2" >"$1" && mv -f "$1" "$2" || return
  elif [ -d "$1" ] && [ -d "$2" ]; then
    emptied=$directory/.bak-$tag-$((refill_count += 1))
    mkdir "$emptied" && move_entries "$1" "$emptied" || return
    move_entries "$2" "$1" && rmdir "$2" && mv "$1" "$2" || fail torn-tree
  else
    return 1
  fi
  chown "$ids" "$2" 2>/dev/null
  chmod "$mode" "$2" 2>/dev/null || mark unmoded
  set_capabilities "$capabilities" "$2" || mark incapable
}

keep_mounts() {
  refill_count=0
  # In this order, what is inside a directory comes before it.
  printf '%s\n' "$mounts" | sort -r | while IFS= read -r mounted; do
    if refill "$aside${mounted#.}" "$path${mounted#.}"; then mark refilled; else mark unmounted; fi
    printf %s "$path${mounted#.}"
  done
}

put_tree() {
  stage_tree
  examine "$tree"
  deep=-R own_tree_ids=$ids new_ids=$old_ids aside=$directory/.bak-$tag.$name mounts=''
  # In a merge this is only for what is new, which may as well be the login's.
  set_owner "$tree" "$own_tree_ids" || [ "$merges" = true ] || fail foreign
  chmod "$first_mode" "$tree" || fail
  take_lock
  trap '' TERM HUP PIPE
  check_precondition
  if [ ! -e "$path" ]; then
    set_file_modes "$tree" "$wanted_mode" || fail
  elif [ "$merges" = true ]; then
    set_file_modes "$tree" "$wanted_mode" || fail
    # A copy will lie beside its file for a moment, and the directory's owner may have no right to read it.
    [ -n "$given_owner" ] || [ "$new_ids" = "$own_tree_ids" ] ||
      inherit "$tree" owner "$(list_states "$path")" "$(list_states "$tree")" 2>/dev/null
    merge_tree
    return
  else
    take_over "$path" "$tree" "$given_owner" "$wanted_mode"
    mark swapping
    mounts=$(find_mounts "$path") || mark mounts-unknown
    save_for_undo
    mv "$path" "$aside" || fail
  fi
  save_for_undo
  if [ -e "$path" ] || ! move_directory "$tree" "$path"; then
    [ -e "$path" ] || [ ! -e "$aside" ] || mv "$aside" "$path"
    fail
  fi
  [ -z "$mounts" ] || keep_mounts || exit
  mark placed 0 ${mounts:+mounted}
  [ -e "$aside" ] || [ -n "$mounts" ] || mark created
  for old in "$directory/.bak-$tag"*; do
    discard "$old" 2>/dev/null || { mark leftover && printf %s "$old"; }
  done
}
