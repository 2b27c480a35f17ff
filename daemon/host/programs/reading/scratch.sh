# Lists all that is at each record's path, in one section each: directories by name, and files with
# their sums. A listing that does not finish with "end" proves nothing. It stops short if the path
# leads through a link, or holds too many entries, or any that is not the login's file or directory.
# record path: the path
# record most: how many entries it may hold
. lib/prelude.sh
. lib/paths.sh
. lib/digest.sh

list() {
  mark listing
  locate "$path"
  # shellcheck disable=SC2086 # The command has several words.
  [ -n "$hasher" ] && [ "$real" = "$path" ] && [ "$(find "$path" | head -n $((most + 1)) | wc -l)" -le "$most" ] &&
    [ -z "$(find "$path" ! -user "$(id -u)" -o ! -type f ! -type d)" ] &&
    find "$path" -type d && find "$path" -type f -exec $hasher {} + && echo end
}

choose_hasher 0
for_each_record list
