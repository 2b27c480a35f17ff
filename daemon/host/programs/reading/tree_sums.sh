# shellcheck shell=sh disable=SC2154,SC2086 # The daemon sets the variables; $hasher is words.
# Prints the directories under $path, and the sum of each file there.
. lib/prelude.sh
. lib/digest.sh
. lib/exclude.sh

cd "$path" 2>/dev/null || exit 0
choose_hasher "$bytes"
mark directories && find_excluded -o -type d -print0 2>/dev/null
# Not every hasher escapes a line break in a name, which could then pass for another file's line.
line_break='
'
[ -z "$hasher" ] || { mark sums && find_excluded -o -type f ! -path "*$line_break*" -exec $hasher {} + 2>/dev/null; }
