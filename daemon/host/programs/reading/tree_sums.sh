# Prints the directories under a path, and the sum of each file there that has the wanted mode and owner.
# input path: the path
# input excluded: globs for what to leave out
# input bytes: about how much there is to hash
# input wanted_mode: an octal mode, if any
# input owner: a user or user:group, if any
. lib/prelude.sh
. lib/digest.sh
. lib/exclude.sh

cd "$path" 2>/dev/null || exit 0
choose_hasher "$bytes"
mark directories && find_excluded "$excluded" -o -type d -print0 2>/dev/null
[ -n "$hasher" ] || exit 0
# Not every hasher escapes a line break in a name, which could then pass for another file's line.
line_break='
'
set -- -type f ! -path "*$line_break*"
[ -z "$wanted_mode" ] || set -- "$@" -perm "$wanted_mode"
[ -z "$owner" ] || set -- "$@" -user "${owner%:*}"
case $owner in *:*) set -- "$@" -group "${owner#*:}" ;; esac
mark sums
# shellcheck disable=SC2086 # The command has several words.
find_excluded "$excluded" -o "$@" -exec $hasher {} + 2>/dev/null
