# shellcheck shell=sh disable=SC2154,SC2034,SC2086,SC2015 # write.sh has the variables; $hasher is words; `a && b || fail` is meant.
# Makes the new content whole on the host, as $staged, before anything is replaced.

# Makes the empty file $1, which only its owner can open. Sets $rights to what ls says of it and of $2.
create_private() {
  true >"$1" || return
  rights=$(exec ls -ldn "$@" 2>/dev/null)
  own_line=${rights%%".upload-$tag."*}
  case ${own_line##*"$newline"} in -rw-------*) return ;; esac
  # A default ACL overrides the umask. Someone may have opened this file already, so chmod is too late.
  if has mktemp; then private=$(mktemp "${1%/*}/.upload-XXXXXX") && mv -f "$private" "$1"; else chmod 600 "$1"; fi
}

# Stages what the command "$@" prints. A file that exists can be written in place, so its copy may go
# elsewhere if its directory is closed or full.
stage_output() {
  staged=$directory/.upload-$tag.$name
  if [ -f "$path" ]; then
    for elsewhere in "$versions" /tmp "$locks"; do
      { create_private "$staged" "$path" && "$@" >"$staged"; } 2>/dev/null && return
      rm -f "$staged" 2>/dev/null
      [ -d "$elsewhere" ] || mkdir -p "$elsewhere" 2>/dev/null
      staged=$elsewhere/.upload-$tag.$name
    done
  fi
  if [ ! -f "$path" ] && [ -z "$own_mode$first_mode$wanted_mode$owner" ]; then
    # Made like this, it gets the mode that `>` gives, also under a default ACL.
    umask "$mask" && true >"$staged" && has_default_mode=true
    umask 077
  else
    create_private "$staged" || fail
    rights=
  fi
  "$@" >"$staged" || fail
}

stage_text() {
  stage_output printf %s "$text"
  [ "$verify" = true ] || return 0
  choose_hasher 0
  sum=$([ -z "$hasher" ] || exec $hasher <"$staged")
  mark sums && echo "$sum" && mark staged
  [ -z "$sum" ] || [ "${sum%% *}" = "$wanted_sum" ] || exit
}

# Stages the saved version $1, whose name holds its mode and owner.
stage_version() {
  restored=$1
  [ -f "$restored" ] || fail no-version
  own_ids=${restored##*.} && own_mode=${restored%.*} && own_mode=${own_mode##*.}
  stage_output cat "$restored"
}

# Copies $bytes bytes of the input, and no more.
take_bytes() {
  if [ "$bytes" -gt 0 ] && head -c 1 </dev/null >/dev/null 2>&1; then
    head -c "$bytes"
    return
  fi
  # OpenBSD's head has no -c. dd counts a short read as a block, so it runs until all has come.
  left=$bytes
  while [ "$left" -gt 0 ]; do
    block=$((left < 16384 ? left : 16384))
    { report=$(dd bs="$block" count=$((left / block)) 2>&1 >&3); } 3>&1 || return
    report=${report%% byte*} && report=${report##*[!0-9]}
    [ "${report:-0}" -gt 0 ] || return
    left=$((left - report))
  done
}

choose_stream_hasher() {
  [ "$verify" = true ] && choose_hasher "$bytes" || hasher=
}

# The daemon compares the sums, and says whether to go on.
wait_for_commit() {
  mark staged
  read -r word && [ "$word" = commit ] || exit
}

stage_stream() {
  choose_stream_hasher
  stage_output true
  mark send
  if [ -n "$hasher" ]; then sum=$(take_bytes | tee "$staged" | $hasher); else sum=$(take_bytes >"$staged"); fi
  [ "$(wc -c <"$staged")" -eq "$bytes" ] || fail short
  mark sums && echo "$sum"
  wait_for_commit
  # That may have taken hours.
  rights=
}
