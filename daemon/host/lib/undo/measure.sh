# Finds out what it takes to keep a place.
# input keeper: the user who keeps the copies
. lib/undo/room.sh
. lib/undo/listing.sh
. lib/undo/places.sh
. lib/undo/measure.awk

most_entries=250000

# Succeeds if something is at one of the paths of the list $1.
has_any() { case $1 in *"${newline}present$newline"*) true ;; *) false ;; esac }

# Prints roughly how many entries the trees of the list $1 have, up to just over the most.
# shellcheck disable=SC2317 # The list calls them.
count_in_trees() (
  stat_each() { true; }
  stat_all_in() { find "$@" -print; }
  eval "$1" 3>/dev/null | head -n $((most_entries + 1000)) | grep -c '^/'
)

# Measures $list, as measure.awk says. $1 is the file for its records, if any, and $2 the most KiB.
measure() {
  files=0 kb=0 gaps='' obstacle=failed
  # A question must not wait long, and names are counted far faster than they are listed.
  if [ -z "$1" ] && [ "$list" != "${list#*trees}" ] && [ "$(count_in_trees "$list")" -gt "$most_entries" ]; then obstacle=many && return 1; fi
  case $list in
  *"${newline}present$newline"* | *"${newline}say "*)
    work_left=$(run_awk "$list" "$measure_awk" "before=$1" "most_kb=$2" "use=${use:?}" "uid=$keeper" "most_entries=$most_entries" \
      "list_open_files=$find_open $identify_open")
    is_whole=$?
    eval "$work_left"
    [ "$is_whole" = 0 ] || obstacle=${obstacle:-failed}
    ;;
  *)
    # Nothing is there, which takes no program to tell.
    # shellcheck disable=SC2317 # keep.sh calls it.
    keep_all() { true; }
    [ -z "$1" ] || echo 'complete//' >"$1" || return
    obstacle=
    ;;
  esac
  [ -z "$obstacle" ]
}

# Succeeds if $gaps say that files may be lost. The rest only tell the person more.
has_losses() {
  for gap in $gaps; do
    case $gap in owner | store | ignored | linked) ;; *) return 0 ;; esac
  done
  return 1
}

# Sets $list from the place of a record, and measures it. $1 is as for measure. It first tries all that
# the command could reach. If that is too much, it falls back on what a search matches, on a work tree
# without its ignored directories, or on a directory without what its links lead to.
measure_place() {
  if [ "${work:?}:${use:?}:${is_glob:?}" = wide:wide:false ] && [ -f "${target:?}" ]; then use=database; fi
  obstacle=failed is_generous=true
  list=$(print_list "${target:?}" "${is_glob:?}") || return
  room_kb=$((budget_kb - used_kb))
  [ "$room_kb" -ge 0 ] || room_kb=0
  quick_kb=$((room_kb < 65536 ? room_kb : 65536))
  case ${tests:+search}:$work:$list in
  search:*) measure "$1" "$quick_kb" && return ;;
  :repository:*) measure "$1" "$quick_kb" && ! has_losses && return ;;
  *"${newline}beyond$newline"*) measure "$1" "$room_kb" && ! has_losses && return ;;
  *) is_generous=only ;;
  esac
  if [ "$is_generous" = true ]; then
    is_generous=false
    [ -z "${tests-}" ] || work=found
    list=$(print_list "$target" "$is_glob") || return
  fi
  if [ -n "${limit_kb-}" ] && [ "$limit_kb" -lt "$room_kb" ]; then
    measure "$1" "$limit_kb" || { [ "$obstacle" != large ] || obstacle=append; return 1; }
  else
    measure "$1" "$room_kb"
  fi
}

is_sqlite() { [ "$(head -c 15 "$1" 2>/dev/null | tr -d '\0')" = 'SQLite format 3' ]; }

has_journal() { [ -s "$1-wal" ] || [ -s "$1-journal" ]; }
