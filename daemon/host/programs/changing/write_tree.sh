# Replaces a directory, or merges a tree into it.
# record excluded: globs for what stays of a directory that is replaced
. lib/changing/write.sh
. lib/changing/merge.sh
. lib/changing/refill.sh
. lib/changing/tree.sh

# The new tree, $tree, lies in a directory that nobody else can enter, whatever modes it has on its way.
stage_tree() {
  staged=$directory/.upload-$tag.$name
  # The directory may be a mount, or lie in one that is closed to the login.
  if [ "$merges" = true ] && [ -d "$path" ]; then
    staged=$path/.upload-$tag.$name
    # The login may be able to write only to what is inside it.
    if [ ! -w "$path" ] && mkdir -p "$own_files"; then staged=$own_files/.upload-$tag.$name; fi
  fi
  if [ "$verify" = true ]; then choose_hasher "$bytes"; else hasher=; fi
  has tar || fail no-tar
  { make_private 8 "$staged" && tree=$held/tree && mkdir "$tree"; } || fail
  receive_tree "$tree" "$bytes" "$hasher"
}

check_no_filesystem() {
  [ "$(examine "$directory/" && echo "$device")" = "$device" ] || fail mount
  case $(sed 's/\\040/ /g' /proc/mounts 2>/dev/null) in *" $path/"*) fail holds-mount ;; esac
}

create_tree() {
  set_file_modes "$tree" "$wanted_mode" || fail
  keep_for_undo "$number" copy "$path" written "$tree" || fail unsaved
  hold_directory "$directory" || fail diverted
  move_to_vacancy "$tree" "$held_directory/${path##*/}" || fail
  mark placed 0
  mark created
}

merge_arrival() { move_arrival "$1" "$2" ".upload-$tag-merged" "$wanted_mode" "$owner" "$verify"; }

merge_tree() {
  set_file_modes "$tree" "$wanted_mode" || fail
  # A copy will lie beside its file for a moment, and the directory's owner may have no right to read it.
  if [ -z "$given_owner" ] && [ "$top_ids" != "$own_ids" ]; then
    inherit "$tree" owner "$(list_states "$path")" "$(list_states "$tree")" 2>/dev/null
  fi
  # New directories pass the group on, as they would if they were made there.
  [ ! -g "$path" ] || find "$tree" -type d -exec chmod g+s {} + 2>/dev/null
  for_each_arrival true "$tree" "$path" || fail clash
  keep_for_undo "$number" copy "$path" written "$tree" || fail unsaved
  for_each_arrival merge_arrival "$tree" "$path" || fail torn-merge
  mark placed 0 merged
}

replace_tree() {
  hold 9 "$path" || fail diverted
  take_over "$held/." "$tree" "$given_owner" "$wanted_mode" "$excluded"
  mounts=$(find_mounts "$path") || mark mounts-unknown
  keep_for_undo "$number" whole "$path" replaced || fail unsaved
  keep_for_undo "${number}n" copy "$path" created "$tree" || fail unsaved
  aside=$directory/.bak-$tag
  hold_directory "$directory" || fail diverted
  swap_in "$tree" "$held_directory/${path##*/}" "$held_directory/.bak-$tag.$name" || fail
  [ -z "$mounts" ] || keep_mounts "$aside.$name" "$path" "$mounts" "$aside" || exit
  mark placed 0 ${mounts:+mounted}
  for old in "$aside"*; do
    discard "$old" 2>/dev/null || { mark leftover && printf %s "$old"; }
  done
}

put_tree() {
  top_ids=$ids
  if [ "$merges" = false ] && [ -d "$path" ]; then check_no_filesystem; fi
  stage_tree
  examine "$tree"
  own_ids=$ids
  if ! set_owner "$tree" "$own_ids" "$top_ids" "$owner" -R; then
    # In a merge this is only for what is new, which may as well be the login's.
    [ "$merges" = true ] || fail foreign
    chgrp -R "${top_ids#*:}" "$tree" 2>/dev/null
  fi
  chmod "$first_mode" "$tree" || fail
  take_lock "$key" "$device" "$inode" "$nonce"
  trap '' TERM HUP PIPE
  check_precondition
  if [ ! -e "$path" ]; then
    create_tree
  elif [ "$merges" = true ]; then
    merge_tree
  else
    replace_tree
  fi
}

write_all put_tree
