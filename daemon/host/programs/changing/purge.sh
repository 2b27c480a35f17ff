# Drops the saved data of the changes "$@".
. lib/prelude.sh
. lib/store.sh
. lib/changing/copies.sh

for id; do
  find_change "$id" && discard "$change" && mark purged "${change##*.}"
done
mark end
