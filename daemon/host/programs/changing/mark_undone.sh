# Notes how far a checkpoint has been undone.
# input name: its ID.MILLISECONDS, or the name of an old version
# input extent: "part" for the paths of $done_words, "whole", "unsealed" for all of one whose command may
#   still be running, "version", "nothing" if it changed nothing after all, or "incomplete" to note that
#   not all of its change is saved
# input done_words: quoted paths
. lib/prelude.sh
. lib/undo/store.sh
. lib/changing/copies.sh

trap '' TERM HUP PIPE
umask 077
if [ "$extent" = version ]; then
  rm -f "$own_files/versions/$name"
elif find_checkpoint "$name"; then
  case $extent in
  part) eval "set -- $done_words" && printf 'done %s//\n' "$@" >>"$checkpoint/done" ;;
  whole) true >"$checkpoint/undone" && discard "$checkpoint"/[0-9]* "$checkpoint/done" && mv "$checkpoint" "${checkpoint%.*}.0" 2>/dev/null ;;
  unsealed) ! grep -q '^kept' "$checkpoint"/*.state || true >"$checkpoint/undone" ;;
  incomplete) true >"$checkpoint/incomplete" ;;
  nothing) discard "$checkpoint" ;;
  esac
fi
mark end
