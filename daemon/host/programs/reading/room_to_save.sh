# Says whether the paths of the records could be saved now.
. lib/prelude.sh
. lib/choose_record.sh

for_each_record choose_record
measure
mark obstacle "${hindrance:-none}"
