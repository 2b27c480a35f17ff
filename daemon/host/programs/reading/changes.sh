# Describes one change and what has become of its paths, or lists all changes.
# input id: the change, or nothing for all
. lib/prelude.sh
. lib/store.sh

show_text() {
  if ! is_there "$2"; then
    mark "$1" text
  elif [ -L "$2" ]; then
    mark "$1" text && echo "a link to $(readlink "$2")"
  elif [ -f "$2" ] && [ -r "$2" ] && [ -z "$(find "$2" -size +128)" ]; then
    mark "$1" text && cat "$2"
  fi
}

has_changed() {
  if ! is_there "$1"; then
    case $after in *" $1$newline"*) true ;; *) false ;; esac
  elif is_directory "$1"; then
    case $newline$after in *"$newline$(describe_tree "$1")$newline"*) ;; *) return 0 ;; esac
    [ -n "$(find "$1" -type f -newer "$change/after" 2>&1 | head -n 1)" ]
  else
    if [ -L "$1" ]; then line=$(describe_link "$1"); else line=$(describe "$1"); fi
    case $newline$after in *"$newline$line$newline"*) return 1 ;; esac
    # What BusyBox has put back, by undoing a later change, has its time only to the second.
    [ "$line" = "${line#*.000000000 }" ] ||
      case $newline$after in *"$newline${line%%.000000000 *}".?????????" ${line#*.000000000 }$newline"*) false ;; esac
  fi
}

show_change() {
  name=${change##*/} state=saved
  [ ! -e "$change/undone" ] || state=undone
  [ -f "$change/paths" ] && read -r version 2>/dev/null <"$change/about" || version=0
  mark change "$state" "$version" "${name%%.*}" "$(echo "${name#*.}" | tr . ' ')"
  tail -n +2 "$change/about" 2>/dev/null
}

if [ -z "$id" ]; then
  is_own_store && for change in "$store"/*.*.*; do
    [ -d "$change" ] && show_change
  done
elif find_change "$id"; then
  show_change
  after=$(cat "$change/after" 2>/dev/null)$newline
  [ "$state $version" != 'saved 1' ] || while IFS= read -r entry; do
    decode "/${entry#*/}"
    number=${entry%% *} was=lost now=absent since=same
    case $entry in *" absent="*) was=absent ;; *) ! is_there "$change/$number" || was=saved ;; esac
    ! is_there "$kept" || now='file'
    ! is_directory "$kept" || now=directory
    ! has_changed "$kept" || since=changed
    mark entry "$was" "$now" "$since" && printf %s "$kept"
    is_in_place "$kept" || continue
    if [ "$number" -le 20 ] || [ "$since" != same ]; then show_text now "$kept" && show_text was "$change/$number"; fi
  done <"$change/paths"
  [ "$version" != 1 ] || { mark seen && describe_change; }
fi
mark end
