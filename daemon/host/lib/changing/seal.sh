# Lists the places of a checkpoint again, and keeps only what differs.
. lib/changing/keep.sh
. lib/undo/compare.awk

many_copies=1000

# Removes the copies of the paths "$@", with their further links.
drop() {
  for unneeded; do
    shift
    set -- "$@" "$base$unneeded"
    [ ! -d "$base.links" ] || set -- "$@" "$base.links$unneeded"
  done
  [ $# != 1 ] || is_there "$1" || return 0
  rm -rf "$@" && return
  find "$base" -type d -exec chmod u+rwx {} \;
  rm -rf "$@"
}

drop_links() {
  for unneeded; do
    shift
    set -- "$@" "$base.links$unneeded"
  done
  rm -f "$@"
}

# Runs the command "$@" with nobody waiting for it.
later() {
  (trap '' HUP PIPE && "$@") </dev/null >/dev/null &
}

# The checkpoint may be renamed meanwhile.
drop_from_inside() { cd "$checkpoint" && base=./${base##*/} && drop_rest; }

# A place that cannot be compared, as on a full disk, stays as it was kept.
seal_place() {
  read -r stage use _ <"$base.state" || return 0
  if [ "$stage" = kept ]; then
    work_left=$(run_awk ". \"\$base.list\"" "$compare_awk" "base=$base" "diff=$base.diff" "use=$use") || work_left=
    if [ -z "$work_left" ]; then
      has_differences=true
      mark saving open "${base##*/}"
      return
    fi
    eval "$work_left"
    # Writing over the old line needs no room.
    printf '%-40s\n' "sealed $use $kb" 1<>"$base.state"
    true >"$base.before" && true >"$base.list"
    [ ! -s "$base.extras" ] || true >"$base.extras"
    if [ "${dropped:?}" -le "$many_copies" ]; then drop_rest; else later drop_from_inside && is_dropping=true; fi
    # An undo while the command ran has not seen what it did afterwards.
    for note in "$checkpoint/undone" "$checkpoint/done"; do [ ! -e "$note" ] || rm -f "$note"; done
    mark saving sealed "${base##*/}" "${deleted:?}" "${changed:?}" "${new:?}"
  fi
  { read -r first_record <"$base.diff" && [ "$first_record" = 'complete//' ]; } || has_differences=true
}

# The command may have deleted the store, or opened it to others.
leave_shelter() {
  wait
  is_dropping=false
  mkdir -p "$store" && chmod 700 "$own_files" "$store" && is_own_store || return
  if mv "$checkpoint" "$store/"; then checkpoint=$store/${checkpoint##*/} && rmdir "$shelter"; else discard "$store/${checkpoint##*/}"; fi
}

seal_checkpoint() {
  find_checkpoint "$checkpoint_name" || return 0
  umask 077
  has_differences=false is_dropping=false
  for state in "$checkpoint"/*.state; do
    base=${state%.state}
    [ ! -f "$state" ] || seal_place
  done
  cd / || return
  [ "${checkpoint%/*}" != "$shelter" ] || leave_shelter
  if [ "$has_differences" = true ]; then
    note_size
    mark saving stored "${checkpoint##*.}"
  else
    if [ "$is_dropping" = true ]; then set_aside "$checkpoint" && later discard "$store/expired"; else discard "$checkpoint"; fi
    mark saving empty
  fi
} 2>/dev/null
