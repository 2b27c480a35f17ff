# shellcheck shell=sh disable=SC2154
# Says what a write would find at the path.
. lib/prelude.sh
. lib/paths.sh
. lib/digest.sh
. lib/file_state.sh

inspect "$path"
