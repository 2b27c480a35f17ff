# Reads what earlier releases saved. A change of version 1 is a directory like a checkpoint, and holds:
#   about          "1", and a summary on the next lines
#   paths          a line for each path: NUMBER HOW=PATH, with \\, = and newlines escaped as for printf %b
#   NUMBER         what was at that path, unless the line says "absent"
#   NUMBER.inode   for a file that was written in place, which file that was
#   after          the paths as the change left them
# An old version of a file is versions/KEY.NUMBER.MODE.UID:GID, where KEY is the hash of the file's path.
. lib/undo/store.sh

# Succeeds unless the path $1 is as the text $2 of "after" describes it. $3 is that file.
has_changed() {
  if ! is_there "$1"; then
    case $2$newline in *" $1$newline"*) return 0 ;; *) return 1 ;; esac
  elif [ -L "$1" ]; then
    line="link to $(readlink "$1") at $1"
  elif [ -d "$1" ]; then
    [ -z "$(find "$1" -type f -newer "$3" 2>&1 | head -n 1)" ] || return 0
    line="names $(find "$1" 2>/dev/null | wc -lc) at $1"
  else
    line=$(stat -c '%f %u:%g %s %y %n' "$1" || stat -f '%p %u:%g %z %Fm %N' "$1") 2>/dev/null
  fi
  case $newline$2$newline in *"$newline$line$newline"*) false ;; esac
}

# Calls $2 for each path of the change in the directory $1, with the path, its copy or nothing, whether
# it is the "same" or has "changed" since, and its inode or 0.
for_each_first_path() {
  after=$(cat "$1/after" 2>/dev/null)
  while IFS= read -r entry; do
    saved_path=$(printf '%bx' "/${entry#*/}") && saved_path=${saved_path%x}
    copy=$1/${entry%% *}
    { read -r inode _ <"$copy.inode"; } 2>/dev/null || inode=0
    case $entry in *" absent="*) copy= ;; esac
    if has_changed "$saved_path" "$after" "$1/after"; then since=changed; else since=same; fi
    "$2" "$saved_path" "$copy" "$since" "$inode" </dev/null
  done <"$1/paths"
}

# Sets $newest to the last old version of the key $1, or to nothing.
find_newest_version() {
  newest=''
  for version in "$own_files/versions/$1".[1-9][0-9][0-9][0-9][0-9][0-9][0-9].*; do
    [ ! -f "$version" ] || newest=$version
  done
}
