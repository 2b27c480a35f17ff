# Makes new content whole on the host, before anything is replaced.
. lib/changing/fail.sh
. lib/changing/hold.sh

# Makes the empty file $1, which only its owner can open. Its name starts with .upload-TAG.
# Sets $rights to what ls says of it and of $2.
create_private() {
  true >"$1" || return
  rights=$(exec ls -ldn "$@" 2>/dev/null)
  own_tag=${1##*/.upload-}
  own_line=${rights%%".upload-${own_tag%%.*}."*}
  case ${own_line##*"$newline"} in -rw-------*) return ;; esac
  # A default ACL overrides the umask. Someone may have opened this file already, so chmod is too late.
  if has mktemp; then private=$(mktemp "${1%/*}/.upload-XXXXXX") && mv -f "$private" "$1"; else chmod 600 "$1"; fi
}

# Sets $staged to a file that holds what a command prints, and $is_private to whether only its owner
# can open it.
#   $1   the path that it is meant for
#   $2   its name
#   $3   a umask, if the file of a new path is to get the mode that `>` gives, also under a default ACL
# The command follows.
stage_output() {
  meant_for=$1 staged_name=$2 open_mask=$3
  shift 3
  is_private=true
  # A file that exists can be written in place, so its copy may go elsewhere if its directory is closed or full.
  if [ ! -f "$meant_for" ]; then
    make_room_beside "${meant_for%/*}" "$staged_name" || fail
    staged=$beside/$staged_name
  else
    staged=${own_files:?}/$staged_name
    if make_room_beside "${meant_for%/*}" "$staged_name" 2>/dev/null; then staged=$beside/$staged_name; fi
    for elsewhere in "$own_files" /tmp "$locks"; do
      { create_private "$staged" "$meant_for" && "$@" >"$staged"; } 2>/dev/null && return
      rm -f "$staged" 2>/dev/null
      [ -d "$elsewhere" ] || mkdir -p "$elsewhere" 2>/dev/null
      staged=$elsewhere/$staged_name
    done
  fi
  if [ ! -f "$meant_for" ] && [ -n "$open_mask" ]; then
    umask "$open_mask" && true >"$staged" && is_private=false
    umask 077
  else
    create_private "$staged" || fail
    rights=
  fi
  "$@" >"$staged" || fail
}

# Copies $1 bytes of the input, and no more.
take_bytes() {
  if [ "$1" -gt 0 ] && head -c 1 </dev/null >/dev/null 2>&1; then
    head -c "$1"
    return
  fi
  # OpenBSD's head has no -c. dd counts a short read as a block, so it runs until all has come.
  left=$1
  while [ "$left" -gt 0 ]; do
    block=$((left < 16384 ? left : 16384))
    { report=$(dd bs="$block" count=$((left / block)) 2>&1 >&3); } 3>&1 || return
    # The count is on the last line. A warning before it may name bytes too.
    report=${report##*"$newline"} && report=${report%% byte*} && report=${report##*[!0-9]}
    [ "${report:-0}" -gt 0 ] || return
    left=$((left - report))
  done
}

# The daemon compares the sums, and says whether to go on.
wait_for_commit() {
  mark staged
  read -r word || exit
  [ "$word" = commit ] || exit
}

# Has the daemon fill the file $1 with $2 bytes, and hashes them with the command $3, if any.
receive_file() {
  mark send
  if [ -n "$3" ]; then sum=$(take_bytes "$2" | tee "$1" | $3); else sum=$(take_bytes "$2" >"$1"); fi
  [ "$(wc -c <"$1")" -eq "$2" ] || fail
  mark sums && echo "$sum"
  wait_for_commit
}

# The same for the directory $1 and a tar archive.
receive_tree() {
  mark send
  take_bytes "$2" | (umask 0 && tar -xpf - -C "$1") || fail
  mark sums
  # shellcheck disable=SC2086 # The command has several words.
  [ -z "$3" ] || (cd "$1" && find . -type f -exec $3 {} +)
  wait_for_commit
}
