# Drops the saved data of the changes in the list.
# input with_versions: true to drop the old versions of files as well
. lib/prelude.sh
. lib/changing/expiry.sh
. lib/changing/lock.sh

for id; do
  is_purged=true
  wait_for_writers "undo-$id" none none || continue
  while [ "$is_purged" = true ] && find_checkpoint "$id"; do
    remove_checkpoints "$checkpoint"
    [ ! -d "$checkpoint" ] || is_purged=false
  done
  [ "$is_purged" = false ] || mark purged
done
if [ "$with_versions" = true ]; then discard "$own_files/versions" "$store/expired" && mark purged; fi
mark end
