# Keeps mounts working when a tree has taken the place of another.
. lib/mounts.sh
. lib/changing/fail.sh
. lib/changing/place.sh

move_entries() {
  find "$1/." ! -name . -prune -exec sh -c 'mv "$@" "$0"' "$2/" {} +
}

# A mount holds on to its file or directory wherever that is moved. So the old one, $1, takes the
# content and then the place of the new one, $2. What a directory held is moved to $3.
refill() {
  # What was excluded is the same file in both trees.
  # shellcheck disable=SC3013 # Every shell has -ef.
  [ ! "$1" -ef "$2" ] || return 0
  examine "$2"
  capabilities=
  if [ -f "$1" ] && [ -f "$2" ]; then
    capabilities=$(capabilities_of "$2" "$mode")
    cat "$2" >"$1" && mv -f "$1" "$2" || return
  elif [ -d "$1" ] && [ -d "$2" ]; then
    mkdir "$3" && move_entries "$1" "$3" || return
    { move_entries "$2" "$1" && rmdir "$2" && mv "$1" "$2"; } || fail torn-tree
  else
    return 1
  fi
  chown "$ids" "$2" 2>/dev/null
  chmod "$mode" "$2" 2>/dev/null || mark lapse unmoded
  set_capabilities "$capabilities" "$2" || mark lapse incapable
}

# Refills each of the mounts $3 of the old tree $1 from the new tree $2. What they held gets names that
# start with $4.
keep_mounts() {
  refill_count=0
  # In this order, what is inside a directory comes before it.
  printf '%s\n' "$3" | sort -r | while IFS= read -r mounted; do
    if ! refill "$1${mounted#.}" "$2${mounted#.}" "$4-$((refill_count += 1))"; then
      mark unmounted && printf %s "$2${mounted#.}"
      mark words
    fi
  done
}
