# Says what a write would find at a path.
# input path: the path
# input for_root: true if root would write
. lib/prelude.sh
. lib/file_state.sh

inspect "$path" "$for_root"
