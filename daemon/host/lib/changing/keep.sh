# Keeps what is at a place, as part of a checkpoint.
. lib/undo/measure.sh
. lib/changing/checkpoint.sh

# Sets $needs_shelter if the record's place holds the store, where a command could hit its own copies.
look_for_store() {
  case ${work:?} in wide | searched | whole | attributes | *repository) ;; *) return 0 ;; esac
  for_each_match is_above_store "${target:?}" "${is_glob:?}"
}

is_above_store() {
  if cd -P "$1" 2>/dev/null; then case $own_files/ in "${PWD%/}"/*) needs_shelter=true ;; esac; fi
}

# Copies each of its arguments that has no copy under $0 yet, and prints a line for each that fails.
# uutils gives up at the first error, and fails at read-only directories and at links to directories.
# shellcheck disable=SC2016
copy_missing='is_there() { [ -e "$1" ] || [ -L "$1" ]; }
for name; do
  is_there "$0$name" || { mkdir -p "$0${name%/*}" && cp -a "$name" "$0$name"; }
  is_there "$0$name" || ! is_there "$name" || echo failed
done'

# Copies the paths from $2 on, which are in the directory $1. A file that has vanished meanwhile is no
# failure, and nor is an owner that cannot be kept, since the listing has that.
copy() {
  into=$base$1
  shift
  [ -d "$into" ] || (umask 077 && mkdir -p "$into") || return
  said=$(cp -a ${reflink:+"$reflink"} "$@" "$into/" 2>&1) && return
  case $said in *reflink*) reflink='' && said=$(cp -a "$@" "$into/" 2>&1) && return ;; esac
  [ -n "$said" ] && ! printf '%s\n' "$said" | grep -qvi -e 'no such file' -e preserv -e 'permission denied' -e 'create symlink' || return
  find "$into" -type d ! -perm -700 -exec chmod u+rwx {} \;
  [ -z "$(find "$@" ! -type d -exec sh -c "$copy_missing" "$base" {} +)" ] && say gaps >>"$base.before"
}

# The same with hard links, by which an undo gives a file its other names back.
link() {
  into=$base.links$1
  shift
  mkdir -p "$into" && ln "$@" "$into/"
  true
}

# A plain copy of a SQLite database is sound only if nothing wrote to it meanwhile.
database() {
  is_sqlite "$1" || return 0
  say unit "$1" >>"$base.before"
  if has_journal "$1" || ! cmp -s "$1" "$base$1" || has_journal "$1"; then
    # Within one transaction, the backup does not start over at each write.
    if ! { cd "$checkpoint" && sqlite3 -readonly -init /dev/null -bail "$1" '.timeout 10000' 'BEGIN' 'SELECT count(*) FROM sqlite_master' '.backup backup' &&
      [ -s backup ] && mv -f backup "$base$1"; } </dev/null >/dev/null; then
      rm -f "$checkpoint/backup" "$base$1"
      say uncopied "$1" >>"$base.before"
      gaps="$gaps live"
    fi
  fi
  for side in "$1-wal" "$1-shm" "$1-journal"; do
    say uncopied "$side" >>"$base.before"
    [ ! -e "$base$side" ] || rm -f "$base$side"
  done
}

# Makes the copies for the measured $list, and only then counts the place as kept.
keep_measured() {
  lister_pid=''
  if [ "$has_getfacl$has_getcap" != falsefalse ] && has_any "$list"; then
    list_extras "$list" >"$base.extras" &
    lister_pid=$!
  fi
  keep_all || obstacle=failed
  [ -z "$lister_pid" ] || wait "$lister_pid"
  [ -z "$obstacle" ] && printf '%s\n' "$list" >"$base.list" && echo "kept $use $kb" >"$base.state"
}

# Keeps the place of a record under the number $1, and says how that went. It fails if the work must
# not go on: $2 is "whole" if all must be kept, "some" if a part will do, "present" if all must be
# unless nothing is there, and else "nothing".
keep_place() {
  umask 077
  obstacle=store list='' reservation='' reflink=--reflink=auto gaps=''
  first_copy=''
  if [ "$is_glob" = false ] && [ -e "$target" ] && is_in_place "${target%/*}"; then first_copy=$1${target%/*}; fi
  if { [ "$1" != 0 ] && find_checkpoint "$checkpoint_name"; } || make_checkpoint "$first_copy"; then
    base=$checkpoint/$1
    if measure_place "$base.before" && { [ "$kb" -le 64 ] || reserve_room; } && keep_measured; then
      used_kb=$((used_kb + kb))
      [ "$kb" -le 64 ] || note_size
    else
      obstacle=${obstacle:-failed}
      discard "$base" "$base".*
    fi
    [ -z "$reservation" ] || rm -f "$reservation"
  fi
  cd / || return
  if [ -z "$obstacle" ]; then
    # shellcheck disable=SC2086 # Our own words.
    mark saving kept "$1" "$files" $gaps
    has_losses || return 0
  else
    mark saving missed "$1" "$obstacle"
  fi
  case $2 in
  whole) false ;;
  some) [ -z "$obstacle" ] ;;
  present) ! has_any "$(print_list "$target" "$is_glob")" ;;
  esac
} 2>/dev/null
