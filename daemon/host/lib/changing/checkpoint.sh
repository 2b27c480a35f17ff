# Makes a checkpoint's directory, and reserves room for its copies.
# input checkpoint_name: ID.MILLISECONDS, or nothing to keep nothing
# input about: the content of the file of that name
. lib/undo/room.sh
. lib/changing/expiry.sh
. lib/changing/lock.sh

# Makes the checkpoint, and in it the directory $1 for the first copy, which saves a program.
make_checkpoint() {
  if [ "${needs_shelter-}" = true ]; then
    checkpoint=$shelter/$checkpoint_name.$usual_kb
    { [ -d "$shelter" ] || mkdir "$shelter"; } && is_own_shelter || return
  else
    checkpoint=$store/$checkpoint_name.$usual_kb
    { [ -d "$store" ] || mkdir -p "$store"; } && is_own_store || return
  fi
  mkdir -p "$checkpoint${1:+/$1}" && printf '%s\n' "$about" >"$checkpoint/about"
}

# Puts the size of the checkpoint in its name. It may be a little off, where that saves a rename.
note_size() {
  total_kb=8
  for state in "$checkpoint"/*.state; do
    { read -r _ _ state_kb <"$state"; } 2>/dev/null && total_kb=$((total_kb + state_kb + 8))
  done
  named_kb=${checkpoint##*.}
  [ $(((total_kb - named_kb) / 17)) = 0 ] || { mv "$checkpoint" "${checkpoint%.*}.$total_kb" && checkpoint=${checkpoint%.*}.$total_kb; }
}

# Sets $reserved_kb to the room that other running saves have announced.
count_reserved() {
  reserved_kb=0
  for entry in "$locks"/.ssh-mcp-lock.room.*; do
    [ "$entry" != "$reservation" ] || continue
    writer=${entry##*.} entry=${entry%.*} wanted=${entry##*.room.}
    case $writer${wanted%%-*} in *[!0-9]*) continue ;; esac
    ! is_running "$writer" "${entry##*.}" || reserved_kb=$((reserved_kb + ${wanted%%-*}))
  done
}

# Announces $kb in the file $reservation, as writers.sh does a lock, and then looks whether they fit.
# If they would without the others, it steps back until those are done.
reserve_room() {
  find_own_pid
  name_entry room "$kb" 0 0 "$pid"
  reservation=$own_entry
  while true; do
    create "$reservation"
    count_reserved
    [ "$waited_ms" -lt 40000 ] || reserved_kb=0
    count_used
    if [ $((used_kb + reserved_kb + kb)) -gt "$budget_kb" ]; then obstacle=large; else has_room "$checkpoint" "$reserved_kb" && obstacle='' && return; fi
    rm -f "$reservation"
    [ "$reserved_kb" != 0 ] || return
    pause $((20 + pid % 80))
  done
}

# Comes before the first place is kept.
begin_keeping() {
  count_used
  [ "$has_expired" = false ] || remove_expired
}
