# Works out which paths must be saved before a change, and whether that can be done.
# input budget_kb: what the store may hold
# input oldest: a change from before these milliseconds has expired
# $for_root is true if root will save, although the login runs this.
. lib/store.sh

# $chosen has a line for each path that is not yet saved: HOW=PATH. $earlier has those that are.
earlier='' chosen='' chosen_count=0 hindrance=''

# Sets $listed to the path $1 as it is written in a list.
encode() {
  listed=$1
  case $1 in *[\\=]* | *"$newline"*)
    listed=$(printf '%s\n' "$1" | sed 's/\\/\\\\/g; s/=/\\0075/g; $!s/$/\\n/' | tr -d '\n')
    ;;
  esac
}

# Adds the path $2, which has no link in its directory, unless it or a directory above it is in.
choose() {
  encode "$2"
  case $earlier$chosen in *"=$listed$newline"*) return ;; esac
  ! is_covered "$listed" "$earlier$chosen" || return 0
  [ $((chosen_count += 1)) -le 2000 ] || hindrance=many
  [ -n "$hindrance" ] || chosen="$chosen$1=$listed$newline"
}

writes_through() { [ "$1" = written ] || [ "$1" = appended ]; }

# Adds what is hit when the path $2 is changed in the way $1.
choose_hit() {
  case $2 in
  */ | */. | */..) locate "$2" && hit=$real ;;
  *) locate "${2%/*}/" && hit=${real%/}/${2##*/} ;;
  esac
  # The login cannot see where root will go.
  [ -z "$closed" ] || [ "${for_root-}" != true ] || return 0
  case $real/$below/ in //* | */../*) [ "$real" = / ] || hindrance=unknown ;; esac
  [ -z "$hindrance" ] || return 0
  hit=${hit%/}
  while writes_through "$1" && [ -L "$hit" ]; do
    # In a directory such as /tmp, Linux refuses to follow another user's link.
    [ -e "$hit" ] || [ ! -k "${hit%/*}/" ] || break
    { locate "$hit" && [ -n "$real" ] && [ "$real" != "$hit" ]; } || break
    hit=$real
  done
  if is_there "$hit"; then
    [ "$1" = created ] || choose "$1" "${hit:-/}"
  else
    while ! is_there "${hit%/*}/"; do hit=${hit%/*}; done
    choose absent "$hit"
  fi
}

# Sets $needed_kb, and $hindrance if the chosen paths cannot be saved whole.
measure() {
  needed_kb=0
  [ -z "$hindrance" ] || return
  set --
  while IFS= read -r entry; do
    decode "/${entry#*/}"
    case $entry in '' | absent*) continue ;; esac
    set -- "$@" "$kept"
    check_one "${entry%%=*}" "$kept"
  done <<END
$chosen
END
  [ $# != 0 ] && [ -z "$hindrance" ] || return 0
  if [ $# = 1 ] && [ "$1" = "${examined-}" ] && is_file "$1"; then
    # A write knows its file's size already.
    needed_kb=$((((${size:-0} + 4095) >> 12) * 4))
  else
    while read -r kb _; do
      case $kb in '' | *[!0-9]*) ;; *) needed_kb=$((needed_kb + kb)) ;; esac
    done <<END
$(exec du -skx "$@" 2>/dev/null)
END
  fi
  check_room
}

check_one() {
  if is_directory "$2"; then
    case $(sed 's/\\040/ /g' /proc/mounts 2>/dev/null) in *" $2/"* | *" $2 "*) hindrance=mount ;; esac
    case $store/ in "${2%/}"/*) hindrance=inside ;; esac
  elif [ ! -L "$2" ] && [ ! -f "$2" ]; then
    hindrance=special
  elif [ "$1" = appended ] && [ -n "$(find "$2" -size +20480)" ]; then
    hindrance=append
  fi
  [ "$is_root" = false ] && [ "${for_root-}" != true ] || return 0
  # The login cannot give a copy another's name. A file that is written in place keeps its owner.
  # shellcheck disable=SC3067 # Every shell has -O.
  if is_file "$2"; then
    [ -r "$2" ] && { [ -O "$2" ] || writes_through "$1"; } || hindrance=foreign
  elif [ -n "$(find "$2" \( ! -user "$(id -u)" -o ! -perm -400 \) 2>&1 | head -n 1)" ]; then
    hindrance=foreign
  fi
}

check_room() {
  used_kb=0
  [ "${for_root-}" = true ] || for other in "$store"/*.*.*; do
    other=${other##*/} && other=${other#*.}
    case $other in *[!0-9.]*) continue ;; esac
    [ "${other%.*}" -lt "$oldest" ] || used_kb=$((used_kb + ${other#*.}))
  done
  [ $((used_kb + needed_kb)) -le "$budget_kb" ] || hindrance=budget
  disk=$store
  [ "${for_root-}" != true ] || disk=~root/
  while [ ! -d "$disk/" ]; do disk=${disk%/*}; done
  [ -w "$disk/" ] || [ "${for_root-}" = true ] || hindrance=store
  report=$(exec df -Pk "$disk/" 2>/dev/null)
  # shellcheck disable=SC2086 # This splits the last line into its columns.
  set -- ${report##*"$newline"}
  case ${2-}${4-} in '' | *[!0-9]*) hindrance=store ;; *) [ $((($4 - needed_kb) * 10)) -ge $(($3 + $4)) ] || hindrance=disk ;; esac
}
