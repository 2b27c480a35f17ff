# Drops the saved data of the changes in the list.
# input with_versions: true to drop the old versions of files as well
. lib/prelude.sh
. lib/changing/expiry.sh
. lib/changing/lock.sh

is_left() { for other in "$store/$1".*.*; do [ ! -d "$other" ] || return 0; done && false; }

for id; do
  if is_own_store && is_left "$id" && wait_for_writers "undo-$id" none none; then remove_checkpoints "$store/$id".*.*; fi
  is_left "$id" || mark purged
done
if [ "$with_versions" = true ]; then discard "$own_files/versions" "$store/expired" && mark purged; fi
mark end
