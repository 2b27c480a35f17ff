# shellcheck shell=sh disable=SC2154,SC2086,SC2030,SC2031 # Earlier files set variables; $hasher and $deep are words.
# shellcheck disable=SC2015,SC2034 # `a && b || fail` is meant; versions.sh reads $key.
# Puts files in place. Each takes the eleven arguments that `put` names.
exec 2>&1
mask=$(umask) examined=''
umask 077

fail() {
  mark failed "$@"
  exit 1
}

# Nothing is touched unless every file is where, and what, the plan took it to be.
all_as_planned() {
  surprise=
  while [ $# -gt 0 ]; do
    inspect "$1"
    [ "$place" = "$2" ] || surprise=1
    [ "$lossy" = false ] || [ "$3" = true ] || [ "${11}" = absent ] || { [ -d "$1" ] && [ "$7" != tree ]; } || surprise=1
    shift 11
  done
  mark checked
  [ -z "$surprise" ]
}

check_target() {
  old_mode='' old_ids=''
  if [ -L "$path" ]; then
    mark failed link && readlink -f "$path" 2>/dev/null
    exit 1
  elif [ ! -e "$path" ]; then
    locate "$path"
    case $below/ in */../*) fail climbs ;; esac
    [ "$source" = version ] && return
    [ -d "$directory/" ] || (umask "$mask" && mkdir -p "$directory/") || fail
    return
  fi
  [ "$condition" != absent ] || fail exists
  if [ -d "$path" ]; then
    [ "$source" = tree ] || fail directory
    examine "$directory/" && above=$device && examine "$path"
    [ "$device" = "$above" ] || fail mount
    case $(sed 's/\\040/ /g' /proc/mounts 2>/dev/null) in *" $place/"*) fail holds-mount ;; esac
  else
    [ -f "$path" ] || fail special
    [ "$source" != tree ] || fail file
    [ "$examined" = "$path" ] || examine "$path"
  fi
  old_mode=$mode old_ids=$ids
}

# Takes $payload bytes from the daemon, which compares the sums and says whether to go on.
receive() {
  [ "$verify" = true ] && choose_hasher "$payload" || hasher=
  if [ "$source" = tree ]; then
    has tar || fail no-tar
    mkdir "$staged" && mark send && head -c "$payload" | (umask 0 && tar -xpf - -C "$staged") || fail
    mark sums
    [ -z "$hasher" ] || (cd "$staged" && find . -type f -exec $hasher {} +)
  else
    : >"$staged" && mark send || fail
    if [ -n "$hasher" ]; then sum=$(head -c "$payload" | tee "$staged" | $hasher); else sum=$(head -c "$payload" >"$staged"); fi
    [ "$(wc -c <"$staged")" -eq "$payload" ] || fail short
    mark sums && echo "$sum"
  fi
  mark staged
  read -r word && [ "$word" = commit ] || exit
}

stage() {
  case $source in
  text)
    printf %s "$payload" >"$staged" || fail
    [ "$verify" != false ] || return 0
    choose_hasher 0
    sum=$([ -z "$hasher" ] || exec $hasher <"$staged")
    mark sums && echo "$sum" && mark staged
    [ -z "$sum" ] || [ "${sum%% *}" = "$verify" ] || exit
    ;;
  version)
    find_newest
    [ -n "$newest" ] || fail no-version
    cat "$newest" >"$staged" || fail
    new_ids=${newest##*.} && new_mode=${newest%.*} && new_mode=${new_mode##*.}
    ;;
  *) receive ;;
  esac
}

# The owner comes first, since a change of owner drops setuid bits.
dress() {
  deep=
  [ "$source" != tree ] || deep=-R
  examine "$staged"
  if [ -n "$owner" ] && chown $deep "$owner" "$staged" 2>/dev/null; then
    :
  else
    if [ -n "$owner" ]; then
      if [ "${ids%:*}" = 0 ]; then fail owner; else mark unowned; fi
    fi
    [ "${new_ids:-$ids}" = "$ids" ] || chown $deep "$new_ids" "$staged" 2>/dev/null || fail foreign
  fi
  (umask "$mask" && chmod "${new_mode:-=rw}" "$staged") || fail
  if [ -z "$wanted_mode" ]; then
    :
  elif [ -n "$deep" ]; then
    find "$staged" -type f -exec chmod "$wanted_mode" {} + || fail
  else
    chmod "$wanted_mode" "$staged" || fail
  fi
}

swap_tree() {
  aside=$directory/.bak-$tag.$name
  [ ! -e "$path" ] || mv "$path" "$aside" || fail
  if [ -e "$path" ] || ! mv "$staged" "$path"; then
    [ -e "$path" ] || [ ! -e "$aside" ] || mv "$aside" "$path"
    fail
  fi
  rm -rf "$aside" 2>/dev/null || { mark leftover && printf %s "$aside"; }
}

swap_file() {
  saved=
  case $condition in
  '' | absent) ;;
  *) [ -f "$path" ] && [ "$(stamp "$path")" = "$condition" ] || fail changed ;;
  esac
  if [ -f "$path" ] && [ "$may_lose" = false ]; then
    if [ "$source" = version ]; then save_as "undone.$tag"; else save_version; fi || fail unsaved
  fi
  # mv would put it inside a directory that has appeared, and call that success.
  if [ -d "$path" ] || ! mv -f "$staged" "$path"; then
    rm -f "$saved"
    fail
  fi
  if [ "$source" = version ]; then
    rm -f "$newest"
    [ -z "$saved" ] || { mark kept && printf %s "$saved"; }
  elif [ -n "$saved" ]; then
    prune_versions
  fi
}

put() (
  path=$1 may_lose=$3 key=${4%/*} tag=${4#*/} own_mode=${5%/*} wanted_mode=${5#*/} owner=$6
  source=$7 payload=$8 name=$9 verify=${10} condition=${11}
  directory=${path%/*}
  staged=$directory/.upload-$tag.$name
  mark file
  check_target
  if [ "$source" = nothing ]; then
    rm -f "$path" && mark placed
    exit
  fi
  new_mode=${own_mode:-$old_mode} new_ids=$old_ids
  trap '[ ! -e "$staged" ] || rm -rf "$staged"' EXIT
  trap 'exit 1' TERM HUP PIPE
  stage
  dress
  trap '' TERM HUP PIPE
  [ "$condition" != absent ] || [ ! -e "$path" ] || fail exists
  if [ "$source" = tree ]; then swap_tree; else swap_file; fi
  if [ -n "$old_ids" ]; then mark placed over "$size"; else mark placed new "$size"; fi
  for leftover in "$directory"/.upload-????????????."$name"; do
    [ ! -e "$leftover" ] || { mark leftover && printf %s "$leftover"; }
  done
)

all_as_planned "$@" || exit
while [ $# -gt 0 ]; do
  put "$@"
  shift 11
done
