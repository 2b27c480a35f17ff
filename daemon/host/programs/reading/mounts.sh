# Lists what is mounted at or from a path.
# input path: the path, with no link in it
. lib/prelude.sh
. lib/mounts.sh

mark mounts
find_mounts "$path"
