# Prints where a path leads, and the start of that file.
# input path: the file
# input most: how many bytes
. lib/prelude.sh
. lib/paths.sh

is_readable "$path" -f || exit 0
mark real && readlink -f "$path"
mark content
# A file of the kernel's has no size, and reading one can take something from it.
[ ! -s "$path" ] || head -c "$most" "$path"
