# shellcheck shell=sh disable=SC2154 # choose.sh sets the variable.
# Says whether the paths of the records could be saved now.
. lib/prelude.sh
. lib/paths.sh
. lib/store.sh
. lib/choose.sh

for_each_record choose_record
measure
mark hindrance "${hindrance:-none}"
