# Writes the file of one record.
# record text: the content, if it stands in the script
# record wanted_sum: its SHA-256
. lib/changing/write.sh
. lib/changing/versions.sh

# Stages what the command "$@" prints.
stage() {
  if [ -z "$first_mode$wanted_mode$owner" ]; then new_mask=$mask; else new_mask=; fi
  stage_output "$path" ".upload-$tag.$name" "$new_mask" "$@"
}

stage_text() {
  [ ! -f "$path" ] || start_mount_search "$path"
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

# Stages the saved version $1, and sets $new_mode and $new_ids to those in its name.
stage_version() {
  [ -f "$1" ] || fail no-version
  new_ids=${1##*.} new_mode=${1%.*}
  new_mode=${new_mode##*.}
  stage_output "$path" ".upload-$tag.$name" '' cat "$1"
}

# Sets $saved to a copy of the examined file.
save_old_content() {
  if [ "$size" -gt "$max_saved_bytes" ] || [ ! -r "$path" ]; then
    return 1
  elif [ "$source" = version ]; then
    save_as "$key" "$path" "$tag" "undone.$tag"
  else
    save_version "$key" "$path" "$tag" "$mode.$ids"
  fi
}

check_and_save() {
  # For an edit, nothing slow may come between the check and the write.
  [ "$precondition" = none ] || finish_mount_search
  check_precondition
  if [ -f "$path" ] && ! save_old_content; then
    [ "$may_lose" = true ] || fail unsaved
    mark unsaved
  fi
}

# Leaves the file locked, with its old content in $saved if it had any that could be saved.
put_file() {
  new_mode='' new_ids=''
  case $source in text) stage_text ;; stream) stage_stream ;; esac
  take_lock "$key" "$device" "$inode" "$nonce"
  # What was found before a wait may be out of date.
  [ "$waited_ms" = 0 ] || mount_search='' rights=''
  if [ "$source" = version ]; then
    find_versions "$key"
    restored=$newest
    stage_version "$restored"
  elif [ ! -f "$path" ] && [ "$is_private" = true ]; then
    new_mode=${first_mode:-$((6 & ~(mask >> 6)))$((6 & ~(mask >> 3)))$((6 & ~mask))}
  fi
  save_for_undo written "$path"
  if [ -n "$pending" ]; then
    unwatched=$locks/$pending
    mkdir "$unwatched" || fail
  fi
  trap '' TERM HUP PIPE
  if [ -e "$path" ]; then existed=true; else existed=false; fi
  if ! replace_file "$staged" "$path" "$new_mode" "$new_ids" "$wanted_mode" "$owner" check_and_save; then
    [ "$failure" != torn ] || fail "torn${saved:+-but-saved}"
    obsolete=$saved
    fail "$failure"
  fi
  [ "$verify" = false ] || read_back "$staged" "$path"
  [ -z "$pending" ] || start_watcher
  mark placed "$size" "$obstacle"
  [ "$existed" = true ] || mark created
  if [ "$source" = version ]; then
    obsolete=$restored
    [ -z "$saved" ] || { mark kept && printf %s "$saved"; }
  elif [ -n "$saved" ] && [ -z "$pending" ]; then
    prune_versions "$key"
  fi
}
