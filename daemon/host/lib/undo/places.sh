# Turns a place, as a command names it, into a list for listing.sh. Naming too much is harmless, since
# only what differs afterwards is kept.
. lib/paths.sh
. lib/undo/lists.sh
. lib/undo/repository.sh

# Sets $hit to the path $1 with no link in its directory, and with $2 true with none at its end either.
find_hit() {
  case $1 in
  */ | */. | */..) locate "$1" && hit=$real ;;
  *) locate "${1%/*}/" && hit=${real%/}/${1##*/} ;;
  esac
  # The login cannot see where root will go.
  [ -z "$closed" ] || return
  case $real/$below/ in //* | */../*) [ "$real" = / ] || { print_call say gap unknown && return 1; } ;; esac
  while case $hit in */./* | *//* | */. | ?*/) true ;; *) false ;; esac do
    case $hit in
    */./*) hit=${hit%%/./*}/${hit#*/./} ;;
    *//*) hit=${hit%%//*}/${hit#*//} ;;
    *) hit=${hit%/*} ;;
    esac
  done
  while [ "$2" = true ] && [ -L "$hit" ]; do
    # In a directory such as /tmp, Linux refuses to follow another user's link.
    [ -e "$hit" ] || [ ! -k "${hit%/*}/" ] || break
    { locate "$hit" && [ -n "$real" ] && [ "$real" != "$hit" ]; } || break
    hit=$real
  done
  case $hit in '' | /) print_call say obstacle many && exit ;; esac
}

# The files of a running database cannot be copied one by one. Its settings and logs can.
note_running_database() {
  case $1 in *.conf | *.cnf | *.log) return ;; esac
  above=${1%/*}
  [ "$above" != "${database_checked-}" ] || return 0
  database_checked=$above
  while [ -n "$above" ]; do
    if [ -e "$above/postmaster.pid" ] || [ -e "$above/ibtmp1" ]; then print_call say gap live && return; fi
    above=${above%/*}
  done
}

# Adds the path $1, and the directories above it that are missing. $2 is as for find_hit.
add_name() {
  find_hit "$1" "$2" || return 0
  add names "$hit"
  is_there "$hit" && note_running_database "$hit"
  add_missing_directories "$hit"
}

add_missing_directories() {
  missing=${1%/*}
  while [ -n "$missing" ] && ! is_there "$missing"; do
    add names "$missing"
    missing=${missing%/*}
  done
}

# The same with all that is in it.
add_tree() {
  find_hit "$1" "$2" || return 0
  case $hit/ in "$own_files"/ | "$store"/*) print_call say obstacle inside ;; esac
  case $own_files in "$hit"/*)
    skip "$own_files"
    case ${work:?} in removed) print_call say obstacle inside ;; searched) print_call say gap store ;; esac
    ;;
  esac
  is_there "$hit" && note_running_database "$hit"
  if is_there "$hit" && [ ! -d "$hit" ] && [ "$work" = removed ]; then add names "$hit"; else add trees "$hit"; fi
  add_missing_directories "$hit"
}

# Adds the counterpart under $2 of each name in the directory $1.
add_copies_inside() {
  for child in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    is_there "$child" || continue
    hit=$2/${child##*/}
    add names "$hit"
    if [ -L "$hit" ]; then find_hit "$hit" true && add names "$hit"; fi
    if is_directory "$child"; then add_copies_inside "$child" "$hit"; fi
  done
}

# Adds what is hit when $1 is copied to $2. A link there may be replaced, or be written through.
add_copy() {
  add_name "$2" false
  [ ! -L "$2" ] || add_name "$2" true
  if is_directory "$1" && find_hit "$2" true; then add_copies_inside "${1%/}" "$hit"; fi
}

# Calls $1 with each path that $2 names. $3 is true if that is a glob. The command's shell may count
# characters in another way than this one, so ? and [...] match anything here, apart from in plain names.
for_each_match() {
  [ "$3" = true ] || { "$1" "$2"; return; }
  wider=$2
  while case $wider in *\[?*\]*) true ;; *) false ;; esac do wider="${wider%%\[*}?${wider#*\[?*\]}"; done
  while [ "$wider" != "${wider#*\?}" ]; do wider="${wider%%\?*}*${wider#*\?}"; done
  ! is_there "$2" || "$1" "$2"
  IFS=
  # shellcheck disable=SC2086 # With no IFS, this only expands the glob.
  set -- "$1" "$2" $wider
  unset IFS
  for match; do
    if [ "$match" = "$1" ] || [ "$match" = "$2" ] || ! is_there "$match"; then continue; fi
    # shellcheck disable=SC2254 # It is a pattern.
    case $2:$match in *\[*[A-Za-z]-*:* | *\\*:* | *:*[!\ -~]*) ;; *) case $match in $2) ;; *) continue ;; esac ;; esac
    "$1" "$match"
  done
}

# Adds where the source $1 arrives, if it is copied or given a name at $destination.
add_arrival() {
  name=$1
  while [ "$name" != "${name%/}" ]; do name=${name%/}; done
  case ${landing:?} in
  as-found) if [ -d "$destination" ]; then set -- "$1" "$destination/${name##*/}"; else set -- "$1" "$destination"; fi ;;
  inside) set -- "$1" "$destination/${name##*/}" ;;
  at) set -- "$1" "$destination" ;;
  either) set -- "$1" "$destination" "$destination/${name##*/}" ;;
  esac
  if [ "$work" = copy ]; then
    add_copy "$1" "$2"
    [ $# = 2 ] || add_copy "$1" "$3"
  else
    add_name "$2" false
    [ $# = 2 ] || add_name "$3" false
  fi
}

# Adds what find matches in the directory $1, given the quoted words $2.
add_found() {
  find_hit "$1" true || return 0
  eval "set -- \"\$hit\" '(' $2 ')'"
  found=''
  find "$@" -exec printf '%s//\n' {} + 2>/dev/null | {
    while IFS= read -r line; do
      found=$found$line
      case $found in *//) ;; *) found=$found$newline && continue ;; esac
      if is_directory "${found%//}"; then add trees "${found%//}"; else add names "${found%//}"; fi
      found=''
    done
    end_call
  }
}

# Adds what the links near the top of the directory $hit lead to outside it, as those of a release do
# to shared files. The system's own trees are left out.
add_link_targets() {
  linking=$hit
  [ -d "$linking" ] && [ "$linking" != /etc ] && [ "${use-}" != removed ] || return 0
  while IFS= read -r link_path; do
    if [ ! -L "$link_path" ] || [ ! -e "$link_path" ] || ! locate "$link_path"; then continue; fi
    case $real/ in / | // | "$linking"/* | /usr/* | /lib*/* | /bin/* | /sbin/* | /proc/* | /sys/* | /dev/* | /run/*) continue ;; esac
    case $linking/$newline$own_files/ in "$real"/* | *"$newline$real"/*) continue ;; esac
    if [ "${is_generous-}" = true ]; then print_call beyond && add trees "$real"; else print_call say gap linked; fi
  done <<END
$(find "$linking" -xdev -maxdepth 3 -name node_modules -prune -o -type l -print 2>/dev/null | head -n 50)
END
}

add_database() {
  add_name "$1" true
  for ending in wal shm journal; do add names "$hit-$ending"; done
}

# Adds the names of the quoted words $origin in the directory $1.
add_listed() {
  inside=$1
  eval "set -- ${origin:?}"
  for name; do add_name "$inside/$name" true; done
}

add_match() {
  case ${work:?} in
  removed | whole) add_tree "$1" false ;;
  replaced | moved | created) add_name "$1" false ;;
  written | attribute) add_name "$1" true ;;
  attributes) add_tree "$1" true ;;
  wide) if [ -f "$1" ]; then add_database "$1"; else add_tree "$1" true && add_link_targets; fi ;;
  searched) add_tree "$1" true && add_link_targets ;;
  found) add_found "$1" "${tests:?}" ;;
  copy | name) destination=$1 && for_each_match add_arrival "${origin:?}" "${origin_is_glob:?}" ;;
  listed) add_listed "$1" ;;
  repository) add_repository "$1" false ;;
  whole-repository) add_repository "$1" true ;;
  database) add_database "$1" ;;
  esac
}

# Prints the list for the path $1, which is a glob if $2 is true. $work says what is done there, and
# $origin, $origin_is_glob, $landing and $tests say more about some kinds of work.
print_list() {
  for_each_match add_match "$1" "$2"
  # A name that is made up as the command runs can be found only afterwards.
  if [ "$work" = created ] && [ "$2" = true ] && find_hit "$1" false; then print_call present && print_call matches "$hit"; fi
  end_call
}
