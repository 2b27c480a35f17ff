# shellcheck shell=sh
# Replaces a directory, or merges a tree into it.
. lib/prelude.sh
. lib/paths.sh
. lib/digest.sh
. lib/file_state.sh
. lib/writers.sh
. lib/mounts.sh
. lib/store.sh
. lib/choose.sh
. lib/changing/save.sh
. lib/changing/save_write.sh
. lib/changing/lock.sh
. lib/changing/versions.sh
. lib/changing/stage.sh
. lib/changing/replace.sh
. lib/exclude.sh
. lib/changing/inherit.sh
. lib/changing/merge.sh
. lib/changing/tree.sh
. lib/changing/write.sh
