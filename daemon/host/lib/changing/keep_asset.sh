# Keeps one asset, as part of a checkpoint.
# input has_content: false if its kind has nothing to copy
. lib/assets.sh
. lib/changing/checkpoint.sh

# Writes the copy, but no more than $1 KiB of it, and sets $kb to its size.
write_copy() {
  said=$({ { ask save || echo ssh-mcp-failed >&2; } | head -c $(($1 * 1024 + 1)) >"$base.copy" || echo ssh-mcp-failed; } 2>&1)
  bytes=$(wc -c <"$base.copy")
  kb=$(((bytes + 1023) / 1024))
  if [ "$kb" -gt "$1" ]; then
    said='' obstacle=$2
  else
    case $said in *ssh-mcp-failed*) explain "${said%ssh-mcp-failed*}" && obstacle=failed ;; esac
  fi
  [ -z "$obstacle" ]
}

# A copy can turn out larger than it was measured, so it is cut off at the budget or the disk's limit.
copy_asset() {
  { get notes && printf '%s' "$answer" >"$base.notes"; } || { obstacle=failed && return 1; }
  if [ "$has_content" = false ]; then
    true >"$base.copy"
  elif ! has_room "$checkpoint" "${reserved_kb:-0}"; then
    false
  elif [ "$spare_kb" -lt "$room_kb" ]; then
    write_copy "$spare_kb" disk
  else
    write_copy $((room_kb > 64 ? room_kb : 64)) large
  fi
}

# Keeps $name under $number, within $room_kb.
keep_asset() {
  base=$checkpoint/${number:?} reservation='' reserved_kb=0
  measure_asset "$room_kb" && { [ "$kb" -le 64 ] || reserve_room; } && { [ "${was%% *}" = absent ] || copy_asset; } &&
    printf '%s\n' "$name" >"$base.name" && printf '%s\n' "$was" >"$base.was" && echo "kept asset $kb" >"$base.state"
  is_kept=$?
  [ -z "$reservation" ] || rm -f "$reservation"
  [ "$is_kept" = 0 ] || { rm -f "$base".* && obstacle=${obstacle:-store} && return 1; }
  used_kb=$((used_kb + kb))
  note_size
}

# Notes the state that the asset under $base has now. With $1 true, it drops one that is as it was.
seal_asset() {
  IFS= read -r name <"$base.name" && IFS= read -r was <"$base.was" && get look || return 0
  if [ "$answer" = "$was" ] && { [ "$1" = true ] || [ "${was%% *}" = absent ]; }; then
    rm -f "$base".*
    mark saving same "$name"
  else
    printf '%s\n' "$answer" >"$base.became"
  fi
}

close_checkpoint() {
  set -- "$checkpoint"/*.state
  if [ -f "$1" ]; then
    note_size
    mark saving stored "${checkpoint##*.}"
  else
    discard "$checkpoint"
    mark saving empty
  fi
}
