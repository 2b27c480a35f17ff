# Saves the paths that choose.sh has chosen.
# input change_id: the change that they are part of, or nothing to save none
# input now: the time in milliseconds
# input summary: what the change is, for the list
# input is_promised: true if nothing may be changed unsaved
# $may_link is true if nothing is written in place, so that a hard link keeps the old content.
. lib/digest.sh
. lib/choose.sh
. lib/changing/copies.sh

# Copies $1 to $2 with all its attributes. With $3 true, it makes hard links where it can.
duplicate() {
  if [ "$3" = true ] && [ ! -L "$1" ]; then
    if [ -d "$1" ]; then cp_can_link && cp -al "$1" "$2"; else ln "$1" "$2"; fi 2>/dev/null && return
    discard "$2"
  fi
  cp -a "$1" "$2"
}

# Sets $change and $earlier from what this call has saved so far.
open_change() {
  earlier='' number=0
  find_change "$change_id" || return 0
  while IFS= read -r entry; do earlier=$earlier$entry$newline number=${entry%% *}; done <"$change/paths"
}

is_being_undone() { [ -e "$1/undoing" ] && [ -n "$(find "$1/undoing" -mtime -1)" ]; }

# A change is renamed before it is deleted, so that an undo never copies a half-deleted tree.
remove_expired() {
  set --
  for other in "$store"/*.*.*; do
    saved_at=${other##*/} && saved_at=${saved_at#*.}
    case $saved_at in *[!0-9.]*) continue ;; esac
    [ "${saved_at%.*}" -ge "$oldest" ] || is_being_undone "$other" || set -- "$@" "$other"
  done
  [ $# != 0 ] || return 0
  mkdir -p "$store/expired" && mv "$@" "$store/expired/" && set --
  discard "$store/expired" "$@"
} 2>/dev/null

make_room() {
  if [ -n "$change" ]; then
    grown=${change%.*}.$((${change##*.} + needed_kb))
    [ "$grown" = "$change" ] || mv "$change" "$grown" || return
    change=$grown
    return
  fi
  [ -d "$store" ] || mkdir -p "$store" || return
  is_own_store && mkdir "$store/$change_id.$now.$needed_kb" || return
  change=$store/$change_id.$now.$needed_kb
  true >"$change/paths" && printf '1\n%s' "$summary" >"$change/about"
}

save_entry() {
  decode "/${1#*/}"
  case ${1%%=*} in
  absent) true ;;
  replaced) duplicate "$kept" "$change/$number" "${may_link-}" ;;
  # A moved file may yet be written under its new name. Only a link keeps it one with its other names.
  moved) { is_file "$kept" && [ -n "$(find "$kept" -links +1)" ] && duplicate "$kept" "$change/$number" "${may_link-}"; } || cp -a "$kept" "$change/$number" ;;
  written | appended)
    cp -a "$kept" "$change/$number" &&
      if [ "${examined-}" = "$kept" ] && [ -n "$inode" ]; then printf '%s %s\n' "$inode" "$kept"; else ls -di "$kept"; fi >"$change/$number.inode"
    ;;
  *) cp -a "$kept" "$change/$number" ;;
  esac
}

# Saves all that was chosen, or else nothing, and says which. It fails in the second case.
save_chosen() {
  [ -n "$chosen$hindrance" ] || return 0
  # An undo removes nothing, since the person may want an older change back next.
  [ -n "${restoring-}" ] || ! is_own_store || remove_expired
  measure
  umask 077
  first=$number lines=''
  [ -n "$hindrance" ] || make_room 2>/dev/null || hindrance=store
  while [ -z "$hindrance" ] && IFS= read -r entry && [ -n "$entry" ]; do
    lines="$lines$((number += 1)) $entry$newline"
    save_entry "$entry" 2>/dev/null || hindrance=failed
  done <<END
$chosen
END
  # A path counts as saved only once it is in this list.
  [ -n "$hindrance" ] || printf %s "$lines" >>"$change/paths" || hindrance=failed
  [ -n "$hindrance" ] || { mark saving begun && return; }
  while [ "$number" -gt "$first" ] && discard "$change/$number" "$change/$number.inode"; do number=$((number - 1)); done
  [ -z "$change" ] || [ -s "$change/paths" ] || discard "$change"
  mark saving hindered "$hindrance"
  return 1
}

# Comparing takes time, so it is done only after a failure.
is_alike() {
  cmp -s "$1" "$2" && examine "$1" && first_state="$mode $ids" && examine "$2" && [ "$first_state" = "$mode $ids" ]
}

# Succeeds if the change did nothing to the path of the list's line $1.
# shellcheck disable=SC3013 # Every shell has -ef.
is_untouched() {
  decode "/${1#*/}"
  copy=$change/${1%% *}
  case $1 in *" absent="*) 
    # A directory above it may have been saved later, with this path in it.
    ! is_there "$kept" && ! is_covered "/${1#*/}" "$earlier"
    return
    ;;
  esac
  if is_file "$kept" && is_file "$copy"; then
    { [ "$kept" -ef "$copy" ] || { [ "${exit_status:-0}" != 0 ] && is_alike "$kept" "$copy"; }; } && rm -f "$copy"
    return
  fi
  if [ -L "$kept" ] && [ -L "$copy" ]; then
    [ "$(readlink "$kept" || echo new)" = "$(readlink "$copy")" ] && rm -f "$copy"
    return
  fi
  case $1 in *" replaced="*) ;; *) return 1 ;; esac
  # What is left of a directory could be written in place later, and so must not share its files.
  if is_directory "$kept" && is_directory "$copy" && [ -n "$(find "$kept" ! -type d -links +1 2>/dev/null | head -n 1)" ]; then
    if cp -a "$copy" "$copy~" 2>/dev/null; then discard "$copy" && mv "$copy~" "$copy"; else discard "$copy~"; fi
  fi
  return 1
}

# Notes how the change has left its paths, and forgets those that it did not touch after all.
seal_change() {
  open_change
  [ -n "$change" ] || return 0
  umask 077
  lines='' has_dropped=false
  while IFS= read -r entry; do
    if is_untouched "$entry"; then has_dropped=true; else lines=$lines$entry$newline; fi
  done <"$change/paths"
  if [ -z "$lines" ]; then
    discard "$change"
    mark saving empty
    return
  fi
  [ "$has_dropped" = false ] || { printf %s "$lines" >"$change/paths~" && mv -f "$change/paths~" "$change/paths"; }
  describe_change >"$change/after"
  mark saving sealed "${change##*.}"
}
