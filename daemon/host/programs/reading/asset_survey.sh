# Says whether the assets at the end of a route could be kept now.
# input way: the content of 0.route
# input limit_kb: the most that is worth keeping of one, if there is such a limit
# input taken_kb: what the same call will have kept by then
. lib/prelude.sh
. lib/assets.sh
. lib/undo/room.sh

survey() {
  find_room "$limit_kb"
  measure_asset "$room_kb" && { [ "$kb" -le 64 ] || has_room "$store" "$taken_kb"; } &&
    used_kb=$((used_kb + kb)) taken_kb=$((taken_kb + kb))
}

eval "$way"
count_used
used_kb=$((used_kb + taken_kb))
for_each_asset survey nothing
mark end
