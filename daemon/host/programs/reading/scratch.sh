# shellcheck shell=sh disable=SC2154,SC2086 # The daemon and earlier files set the variables; $hasher is words.
# Lists all that is at each record's $path, in one section each: directories by name, and files with
# their sums. A listing that does not finish with "end" proves nothing. It stops short if the path
# leads through a link, or holds over $most entries, or any that is not the login's file or directory.
. lib/prelude.sh
. lib/paths.sh
. lib/digest.sh

list() {
  mark listing
  locate "$path"
  [ -n "$hasher" ] && [ "$real" = "$path" ] && [ "$(find "$path" | head -n $((most + 1)) | wc -l)" -le "$most" ] &&
    [ -z "$(find "$path" ! -user "$(id -u)" -o ! -type f ! -type d)" ] &&
    find "$path" -type d && find "$path" -type f -exec $hasher {} + && echo end
}

choose_hasher 0
for_each_record list
