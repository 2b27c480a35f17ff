# Writes files.
. lib/changing/write_file.sh

write_all put_file
