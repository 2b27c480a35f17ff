# Carries out operations of an undo, inside a checkpoint of their own.
# input undoing: the ID.MILLISECONDS of the checkpoint that is undone, or nothing for an old version
# record action: as carry_out takes it
# record directory_word: where it works, quoted, with no slash at its end
# record targets: the names there, as quoted words that start with ./
# record sources: the full paths that their content comes from, as quoted words
# record stamps: a line for each target with its inode and ctime
# record aside_kb: how much room the targets take
# record keys: the names of their locks
# record wanted_mode: four octal digits
# record owner: UID:GID
# record acl: the entries, or "none"
# record file_capabilities: as setcap takes them, or "none"
. lib/prelude.sh
. lib/changing/seal.sh
. lib/changing/operations.sh

exec 2>&1
trap '' TERM HUP PIPE
mask=$(umask) staging=.ssh-mcp-undo.${undoing:-version}

# Adds the paths of the record to the list, if its action belongs to the place with $use.
add_record() {
  case $use:$action in
  moved:move | attributes:attributes) ;;
  moved:* | attributes:* | *:move | *:attributes | *:link) return 0 ;;
  esac
  eval "directory=$directory_word; set -- $targets"
  for name; do add names "$directory${name#.}"; done
  only=$1
  [ $# = 1 ] || only=
  add_missing_directories "$directory/name"
  eval "set -- $sources"
  for source; do
    if [ "$action" = move ]; then
      add names "$source"
    elif is_directory "$source"; then
      name=${only:-./${source##*/}}
      add_copies_inside "$source" "$directory${name#.}"
    fi
  done
}

# Lists the place $1 with the use $2. The operations themselves put the old content there.
list_place() {
  base=$checkpoint/$1 use=$2
  list=$(for_each_record add_record && end_call) || return
  case $list in *names*) measure "$base.before" 0 && keep_measured ;; esac
}

operate() (
  mark operation
  eval "directory=$directory_word; set -- $targets"
  aside=$checkpoint/1$directory
  if [ ! -e "$directory/" ]; then locate "$directory" && [ "$real" = "$directory" ] && (umask "$mask" && mkdir -p "$directory"); fi
  is_in_place "$directory" || { echo 'its directory is closed, or is now a link' && exit; }
  was_closed=false
  # shellcheck disable=SC3067 # Every shell has -O.
  case $action in overwrite | attributes) ;; *) if [ ! -w . ] && [ -O . ]; then chmod u+w . && was_closed=true; fi ;; esac
  if (carry_out "$action" "$@"); then mark 'done'; fi
  [ ! -e "$staging" ] || discard "$staging"
  [ "$was_closed" = false ] || chmod u-w .
)

take_lock "undo-${undoing%%.*}" 0 none undo
trap 'rm -f "$lock"' EXIT
if [ -n "$undoing" ]; then
  { find_checkpoint "$undoing" && [ ! -e "$checkpoint/undone" ]; } || { mark gone && exit; }
  # Another call's save must not take the change for expired meanwhile.
  for other in "$store/${undoing%%.*}".*.*; do true >"$other/undoing"; done 2>/dev/null
fi
umask 077
if make_checkpoint '' && list_place 1 undone && list_place 2 moved && list_place 3 attributes; then
  mark saving kept 1 0
  for_each_record operate
else
  mark unkept
fi
seal_checkpoint
mark end
