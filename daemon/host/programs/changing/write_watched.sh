# Writes files that may have to be taken back.
. lib/changing/write_file.sh
. lib/changing/watcher.sh

write_all put_file
