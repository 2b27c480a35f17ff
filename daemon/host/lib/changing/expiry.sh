# Removes what has been saved for longer than the profile says.
. lib/undo/store.sh
. lib/changing/copies.sh

is_being_undone() { [ -e "$1/undoing" ] && [ -n "$(find "$1/undoing" -mtime -1)" ]; }

# Checkpoints are renamed before they are deleted, so that no undo finds half of one.
set_aside() { mkdir -p "$store/expired" && mv "$@" "$store/expired/"; }

remove_checkpoints() {
  set_aside "$@" && set --
  discard "$store/expired" "$@"
} 2>/dev/null

remove_expired() {
  is_own_store || return 0
  set --
  for other in "$store"/*.*.* "$shelter"/*.*.*; do
    saved_at=${other##*/} && saved_at=${saved_at#*.}
    case $saved_at in *[!0-9.]*) continue ;; esac
    [ "${other%/*}" = "$store" ] || is_own_shelter || continue
    [ "${saved_at%.*}" -ge "${oldest:?}" ] || is_being_undone "$other" || set -- "$@" "$other"
  done
  [ $# = 0 ] || remove_checkpoints "$@"
}
