# Says whether a directory can be entered.
# input path: the directory
. lib/prelude.sh
. lib/paths.sh

is_readable "$path" -d
