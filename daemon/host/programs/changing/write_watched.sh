# shellcheck shell=sh
# Writes files that a validate may take back.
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
. lib/changing/watcher.sh
. lib/changing/write.sh
