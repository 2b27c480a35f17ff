# Where a write to a path would land, and whether what is there can be saved.
. lib/paths.sh
. lib/digest.sh

# The same as MAX_FILE_BYTES.
max_saved_bytes=10485760

# Sets $place to the path $1 with the links in its directory resolved.
resolve_directory() {
  locate "${1%/*}/"
  place=${real%/}/${1##*/}
  [ -n "$real" ] || place=$1
}

owner_of() {
  # shellcheck disable=SC2012 # stat's options differ between systems, and this field does not.
  ls -ldn "$1" 2>/dev/null | { read -r _ _ uid _ && echo "$uid"; }
}

# Root follows a user's link only to what that user owns. The link could otherwise steer it anywhere.
# Links of the users $2 lead to the path $1. $3 is as for inspect.
may_follow() {
  [ "$3" = true ] || [ "$(id -u)" = 0 ] || return 0
  if [ -e "$1" ]; then target_owner=$(owner_of "$1"); else target_owner=$(owner_of "${1%/*}/"); fi
  # Behind a closed directory, only root can tell.
  if [ -z "$target_owner" ] && [ "$3" = true ]; then return 0; fi
  for link_owner in $2; do
    [ "$link_owner" = 0 ] || [ "$link_owner" = "$target_owner" ] || return
  done
}

# Sets $place to the file that `>` would write for the path $1. If the system would not follow a link
# on the way, $place is left at a link. $2 is as for inspect.
follow_links() {
  resolve_directory "$1"
  first=$place hops=0 link_owners=''
  while [ -L "$place" ] && [ $((hops += 1)) -le 40 ]; do
    # In a directory such as /tmp, Linux refuses to follow another user's link.
    [ -e "$place" ] || [ ! -k "${place%/*}/" ] || return 0
    link_owners="$link_owners $(owner_of "$place")"
    # The x keeps a name's final newlines.
    if has readlink; then next=$(readlink "$place" && echo x); else next=$(ls -ld "$place" && echo x) && next=${next#*"$place -> "}; fi
    next=${next%?x}
    case $next in /*) ;; *) next=${place%/*}/$next ;; esac
    if [ -d "$next" ]; then locate "$next" && place=${real:-$next}; else resolve_directory "$next"; fi
  done
  [ "$hops" = 0 ] || may_follow "$place" "$link_owners" "$2" || place=$first
  # A link in /proc can name something other than what it leads to.
  # shellcheck disable=SC3013 # Every shell has -ef.
  [ "$hops" = 0 ] || [ ! -e "$first" ] || [ "$first" -ef "$place" ] || place=$first
}

# Sets $place to where the path $1 leads, and $lossy to whether something there cannot be saved.
# $2 is true if the login looks on behalf of root.
inspect() {
  follow_links "$1" "$2"
  lossy=false kind=other mode=''
  if [ -L "$place" ]; then
    kind='link'
  elif [ -d "$place" ]; then
    lossy=true kind=directory
  elif [ -f "$place" ]; then
    kind='file'
    examine "$place"
    [ "$size" -le "$max_saved_bytes" ] && [ -r "$place" ] || lossy=true
  elif [ -n "$closed" ]; then
    kind=closed
  fi
  mark seen "$lossy" "$kind" "$mode"
  printf %s "$place"
}
