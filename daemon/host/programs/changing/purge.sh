# shellcheck shell=sh disable=SC2154 # The daemon sets the variables.
# Drops the saved data of the changes "$@".
. lib/prelude.sh
. lib/store.sh
. lib/changing/save.sh

for id; do
  find_change "$id" && discard "$change" && mark purged "${change##*.}"
done
mark end
