# Removes the expired checkpoints, and the old versions of files that earlier releases kept for a week.
# input oldest: a checkpoint from before these milliseconds has expired
. lib/prelude.sh
. lib/changing/expiry.sh

remove_expired
[ -d "$own_files/versions" ] && find "$own_files/versions/" -type f -mtime +6 -exec rm -f {} + && rmdir "$own_files/versions"
