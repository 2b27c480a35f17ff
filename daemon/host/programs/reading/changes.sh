# Lists checkpoints, a line for each: NAME saved|undone, the first line of "about", a tab and the second.
# input id: only those of this change, if it is set
# input part_of_path: only those whose records hold this text, if it is set
# input key: the name of that path's old versions
. lib/prelude.sh
. lib/undo/first_format.sh

list_directories() {
  if [ -n "$part_of_path" ]; then
    find . -maxdepth 2 \( -name '*.diff' -o -name '*.before' -o -name '*.list' \) -exec grep -lF -e "$part_of_path" {} + | cut -d/ -f2 | sort -u
  elif [ -n "$id" ]; then
    printf '%s\n' "$id".*.*
  else
    printf '%s\n' ./*.*.* | cut -c3-
  fi
}

# shellcheck disable=SC2016
describe_directories() { list_directories | awk '!/\*/ {
  format = summary = ""
  if ((getline format < ($0 "/about")) > 0) getline summary < ($0 "/about")
  print $0, ((getline line < ($0 "/undone")) < 0 ? "saved" : "undone"), format "\t" summary
  close($0 "/about")
  close($0 "/undone")
}'; }

mark checkpoints
if is_own_store && cd "$store"; then describe_directories; fi
if is_own_shelter && cd "$shelter"; then describe_directories; fi
if [ -n "$key" ]; then
  find_newest_version "$key"
  [ -z "$newest" ] || { mark version && printf %s "${newest##*/}"; }
elif [ -z "$id" ] && [ -d "$own_files/versions" ]; then
  set -- "$own_files"/versions/*
  [ ! -e "$1" ] || mark versions $# "$(du -sk "$own_files/versions" | cut -f1)"
fi
mark end
