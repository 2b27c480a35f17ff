# Lists a directory. Each entry is a mark, then owner/group/./name and a newline.
# input directory: its path
# input recursive: true to list all below it too
# input pattern: a glob for the names to keep, if any
# input excluded: globs for what to leave out
# input guarded: true to say where each path leads
. lib/prelude.sh
. lib/paths.sh
. lib/exclude.sh

introduce "$directory"
is_readable "$directory" -d && cd "$directory" || exit
set -- "$excluded" -o
[ "$recursive" = true ] || set -- "$@" -prune
[ -z "$pattern" ] || set -- "$@" -name "$pattern"
if find . -maxdepth 0 -printf '' 2>/dev/null; then
  find_excluded "$@" -printf "$marker entry %M %m %s %T@\\n%u/%g/%p\\n" -type l -printf "$marker link\\n%p\\0%l\\n"
else
  newline=$(printf '\nx')
  if stat -c %s . >/dev/null 2>&1; then
    find_excluded "$@" -exec stat -c "$marker entry %A %a %s %Y${newline%x}%U/%G/%n" {} +
  else
    # The BSDs and macOS.
    find_excluded "$@" -exec stat -f "$marker entry %Sp %Mp%03Lp %z %m${newline%x}%Su/%Sg/%N" {} +
  fi
  # shellcheck disable=SC2016
  find_excluded "$@" -type l -exec sh -c 'for l; do printf "%s link\n%s\0" "$0" "$l"; readlink "$l"; done' "$marker" {} + 2>/dev/null
fi
