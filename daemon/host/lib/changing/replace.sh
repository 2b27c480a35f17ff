# shellcheck shell=sh disable=SC2154,SC2034,SC2086,SC2015 # write.sh has the variables; $deep is a word or none; `a && b || fail` is meant.
# Gives $path the content of $staged: by a rename if that loses nothing, and otherwise in place.

# Gives $1, which now belongs to $2, the owner that it should have. It fails if the old one is lost.
# Sets $given_owner to $owner if that was applied.
set_owner() {
  given_owner=
  [ "${new_ids:-$2}" = "$2" ] || chown $deep "$new_ids" "$1" 2>/dev/null
  is_kept=$?
  [ -n "$owner" ] || return "$is_kept"
  # A user alone leaves the old group, which must then not be lost either.
  case $owner in *:*) old_group='' ;; *) old_group=${new_ids:+:${new_ids#*:}} ;; esac
  chown $deep "$owner$old_group" "$1" 2>/dev/null && given_owner=$owner && return
  [ "$(id -u)" != 0 ] || fail owner
  mark unowned
  return "$is_kept"
}

# This comes after set_owner, since a change of owner drops setuid bits.
set_mode() {
  if [ -n "$new_mode" ]; then
    chmod "$new_mode" "$1"
  elif [ "$has_default_mode" = false ]; then
    (umask "$mask" && chmod '=rw' "$1")
  fi || return
  [ -z "$wanted_mode" ] || chmod "$wanted_mode" "$1"
}

# ls marks an ACL with +, and on macOS attributes with @. The copy may have inherited an ACL.
has_acl() {
  case " ${rights:-$(exec ls -ldn "$path" "$staged")}" in *[[:space:]]-[r-][w-]?[r-][w-]?[r-][w-]?[+@]*) true ;; *) false ;; esac
}

# Sets $obstacle unless the copy has the file's extended attributes and label.
copy_attributes() {
  preserved=xattr
  [ ! -e /sys/fs/selinux/enforce ] || preserved=xattr,context
  if [ -s "$staged" ]; then has_content=true; else has_content=false; fi
  if cp --attributes-only --preserve=$preserved "$path" "$staged" 2>/dev/null; then
    # Before coreutils 8.17, that emptied the copy.
    [ -s "$staged" ] || [ "$has_content" = false ] || fail
  elif has getfattr; then
    attributes=$(getfattr -m - "$path" "$staged" 2>/dev/null) && [ -z "$attributes" ] || obstacle=attributes
  elif [ -e /proc/self/mountinfo ]; then
    obstacle=unknown
  fi
}

# Succeeds if the file $1 has a flag that someone set with chattr. The others are the filesystem's own.
has_flags() {
  has lsattr && flags=$(exec lsattr -d "$1") || return
  case ${flags%% *} in *[AcCdjmsStux]*) true ;; *) false ;; esac
}

# The search for mounts takes as long as all the rest, so it runs alongside, with that for flags.
start_mount_search() {
  {
    has_flags "$path" &
    mounts=$(find_mounts "$path")
    is_unknown=$?
    [ -z "$mounts" ] || exit 1
    wait $! && exit 3
    [ "$is_unknown" = 0 ] || exit 2
  } </dev/null >/dev/null 2>&1 &
  mount_search=$!
}

finish_mount_search() {
  wait "$mount_search"
  case $? in
  0) ;;
  1) obstacle=mounted ;;
  3) obstacle=${obstacle:-flags} ;;
  *) obstacle=${obstacle:-unknown} ;;
  esac
  mount_search=
  # A running program cannot be written in place, and a mere doubt must not keep it from being replaced.
  case $obstacle in unknown | flags) ;; *) return ;; esac
  if [ -w "$path" ] && ! { true >>"$path"; } 2>/dev/null; then
    obstacle=
    set_mode "$staged" || fail
    mark unchecked
  fi
}

# Sets $obstacle to what a rename would lose, apart from mounts, or to nothing.
find_obstacle() {
  if [ "${staged%/*}" != "$directory" ]; then
    obstacle=directory
  elif [ "${links:-1}" != 1 ]; then
    obstacle=links
  elif [ "$has_owner" = false ]; then
    obstacle=owner
  elif [ -z "$links" ]; then
    obstacle=unknown
  elif has_acl; then
    obstacle=attributes
  else
    copy_attributes
  fi
}

# Writes $1 over the file and only then cuts it to length, so that a full disk cannot take its blocks.
overwrite() {
  if { true <>"$path"; } 2>/dev/null; then
    cat "$1" 1<>"$path" && examine "$path" && length=$(($(wc -c <"$1"))) || return
    [ -n "$links" ] && [ "$size" -le "$length" ] || dd if=/dev/null of="$path" bs=1 seek="$length" 2>/dev/null
  else
    cat "$1" >"$path"
  fi
}

# Prints the capabilities of the file $1, whose mode is $2. Only a program has a use for any.
capabilities_of() {
  case $2 in *[1357] | *[1357]? | *[1357]??) ;; *) return ;; esac
  has getcap && said=$(exec getcap "$1" 2>/dev/null) && printf %s "${said#"$1 "}"
}

# Gives the file $2 the capabilities $1, if any.
set_capabilities() { [ -z "$1" ] || setcap "$1" "$2" 2>/dev/null; }

give_up_in_place() {
  if [ "$1" = untouched ] || { [ -n "$saved" ] && { cmp -s "$saved" "$path" || overwrite "$saved"; }; }; then
    examine "$path"
    [ "$mode" = "$old_mode" ] || chmod "$old_mode" "$path"
    set_capabilities "$capabilities" "$path"
    obsolete=$saved
    fail
  fi
  fail torn ${saved:+saved}
}

# Only the owner may call chmod, even to change nothing.
has_final_mode() {
  final_mode=${wanted_mode:-$new_mode}
  [ "${final_mode#0}" = "$1" ] || [ -z "$final_mode" ]
}

write_in_place() {
  # Writing drops them. Setting them as they are shows whether they can be put back.
  capabilities=$(capabilities_of "$path" "$old_mode")
  set_capabilities "$capabilities" "$path" || { obsolete=$saved && fail capabilities; }
  [ -r "$staged" ] || chmod u+r "$staged"
  # The mode comes first, so that a secret never lies under the old one.
  has_final_mode "$old_mode" || set_mode "$path" 2>/dev/null
  [ -w "$path" ] || chmod u+w "$path" 2>/dev/null
  true >>"$path" || give_up_in_place untouched
  overwrite "$staged" || give_up_in_place begun
  # A file in /proc or /sys reads back in its own words.
  [ "$verify" = false ] || { [ -r "$path" ] && [ "$(stamp "$path")" = "$(stamp "$staged")" ]; } || mark unconfirmed
  set_owner "$path" "$old_ids" || mark unowned
  examine "$path"
  has_final_mode "$mode" || set_mode "$path" 2>/dev/null || mark unmoded
  set_capabilities "$capabilities" "$path" || mark incapable
}

save_old_content() {
  [ "$size" -le 10485760 ] && [ -r "$path" ] && case $source in
  version) save_as "undone.$tag" ;;
  undo) true ;;
  *) save_version ;;
  esac
}

replace_file() {
  [ ! -L "$path" ] || fail link
  old_mode='' old_ids='' obstacle='' saved='' deep='' second_ids='' has_owner=true
  if [ -f "$path" ]; then
    [ -n "$mount_search" ] || start_mount_search
    examine "$path" "$staged"
    old_mode=$mode old_ids=$ids
  fi
  new_mode=${own_mode:-$old_mode} new_ids=${own_ids:-$old_ids}
  [ -f "$path" ] || new_mode=${own_mode:-$first_mode}
  set_owner "$staged" "$second_ids" || has_owner=false
  if [ -f "$path" ]; then find_obstacle; elif [ "$has_owner" = false ]; then fail foreign; fi
  # A copy that will not be renamed stays private. It lacks the file's ACL, and may lack its group.
  [ -n "$obstacle" ] || set_mode "$staged" || fail
  # For an edit, nothing slow may come between the check and the write.
  [ "$precondition" = none ] || [ -z "$mount_search" ] || finish_mount_search
  check_precondition
  if [ -f "$path" ] && ! save_old_content; then
    [ "$may_lose" = true ] || fail unsaved
    mark unsaved
  fi
  [ -z "$mount_search" ] || finish_mount_search
  # mv would put it inside a directory that has appeared, and call that success.
  [ ! -d "$path" ] || fail directory
  if [ -z "$obstacle" ] && [ -f "$path" ]; then
    mv -f "$staged" "$path" 2>/dev/null || obstacle=refused
  elif [ -z "$obstacle" ]; then
    mv -f "$staged" "$path" || fail
  fi
  [ -z "$obstacle" ] || write_in_place
}

put_file() {
  mount_search='' has_default_mode=false
  case $source in
  text)
    [ ! -f "$path" ] || start_mount_search
    stage_text
    ;;
  stream) stage_stream ;;
  esac
  take_lock
  # What was found before a wait may be out of date.
  [ "$waited_ms" = 0 ] || mount_search='' rights=''
  if [ "$source" = version ]; then
    find_versions
    stage_version "$newest"
  fi
  save_for_undo
  [ -z "$pending" ] || mkdir "$locks/$pending" || fail
  trap '' TERM HUP PIPE
  if [ -e "$path" ]; then existed=true; else existed=false; fi
  replace_file
  [ -z "$wanted_mode$obstacle" ] && [ "$source" != version ] || examine "$path"
  [ -z "$pending" ] || start_watcher
  mark placed "$size" $obstacle
  [ "$existed" = true ] || mark created
  [ -z "$old_mode" ] || [ "$mode" = "$old_mode" ] || mark mode "$old_mode" "$mode"
  if [ "$source" = version ]; then
    obsolete=$restored
    [ -z "$saved" ] || { mark kept && printf %s "$saved"; }
  elif [ -n "$saved" ] && [ -z "$pending" ]; then
    prune_versions
  fi
}
