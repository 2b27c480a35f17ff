# shellcheck shell=sh disable=SC2154
# Lists what is mounted at or from the path.
. lib/prelude.sh
. lib/mounts.sh

mark mounts
find_mounts "$path"
