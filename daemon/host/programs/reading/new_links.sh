# Prints the device, the inode and the path of what each link leads to that lies near the paths of the
# list and is no older than a checkpoint.
# input name: its ID.MILLISECONDS
. lib/prelude.sh
. lib/undo/listing.sh

mark records
find_checkpoint "$name" && find "$@" -maxdepth 2 -type l -newer "$checkpoint/about" \
  -exec stat -L "$stat_option" "%d %i ${stat_format##* }" {} + 2>/dev/null
mark end
