# Writes the file of one record.
# record text: the content, if it stands in the script
# record wanted_sum: its SHA-256
. lib/changing/write.sh

# Stages what the command "$@" prints.
stage() {
  if [ -z "$first_mode$wanted_mode$owner" ]; then new_mask=$mask; else new_mask=; fi
  stage_output "$path" ".upload-$tag.$name" "$new_mask" "$@"
}

stage_text() {
  [ ! -f "$path" ] || [ "$precondition" = same-ending ] || start_mount_search "$path"
  stage printf %s "$text"
  [ "$verify" = true ] || return 0
  choose_hasher 0
  # shellcheck disable=SC2086 # The command has several words.
  sum=$([ -z "$hasher" ] || exec $hasher <"$staged")
  mark sums && echo "$sum" && mark staged
  [ -z "$sum" ] || [ "${sum%% *}" = "$wanted_sum" ] || exit
}

stage_stream() {
  if [ "$verify" = true ]; then choose_hasher "$bytes"; else hasher=; fi
  stage true
  receive_file "$staged" "$bytes" "$hasher"
  # That may have taken hours.
  rights=
}

# Sets $saved to a copy of the old content, if a watcher or a failed write in place could need one.
# The watcher has its own, so that it does not depend on the store.
copy_old_content() {
  [ -f "$held_file" ] || return 0
  if [ -n "$pending" ]; then
    cat "$held_file" >"$unwatched/old" || fail
    saved=$unwatched/old
  elif [ "$how" = append ]; then
    return 0
  elif [ -n "$checkpoint_name" ] && find_checkpoint "$checkpoint_name" && is_file "$checkpoint/$number$path"; then
    saved=$checkpoint/$number$path
  elif [ -r "$path" ] && [ "$size" -le "$max_saved_bytes" ]; then
    finish_mount_search
    [ -z "$obstacle" ] || { obsolete=$locks/.ssh-mcp-old.$nonce && create "$obsolete" && cat "$held_file" >"$obsolete" && saved=$obsolete; }
  fi
}

check_and_copy() {
  # For an edit, nothing slow may come between the check and the write.
  [ "$precondition" = none ] || finish_mount_search
  check_precondition
  copy_old_content
}

# Leaves the file locked.
put_file() {
  new_mode='' manner=''
  [ "$precondition" != same-ending ] || manner=append
  case $source in text) stage_text ;; stream) stage_stream ;; esac
  take_lock "$key" "$device" "$inode" "$nonce"
  # What was found before a wait may be out of date.
  [ "$waited_ms" = 0 ] || mount_search='' rights=''
  if [ ! -f "$path" ] && [ "$is_private" = true ]; then
    new_mode=${first_mode:-$((6 & ~(mask >> 6)))$((6 & ~(mask >> 3)))$((6 & ~mask))}
  fi
  keep_for_undo "$number" written "$path" written || fail unsaved
  if [ -n "$pending" ]; then
    unwatched=$locks/$pending
    mkdir "$unwatched" || fail
  fi
  trap '' TERM HUP PIPE
  if [ -e "$path" ]; then existed=true; else existed=false; fi
  if ! replace_file "$staged" "$path" "$new_mode" '' "$wanted_mode" "$owner" check_and_copy "$manner"; then
    [ "$failure" != torn ] || [ -z "$checkpoint_name" ] || failure=torn-but-saved
    fail "$failure"
  fi
  [ "$verify" = false ] || read_back "$staged" "$path"
  [ -z "$pending" ] || start_watcher
  mark placed "$size" "$obstacle"
  [ "$existed" = true ] || mark created
}
