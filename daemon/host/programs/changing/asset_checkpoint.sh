# Runs before and after a command of the caller's that changes assets, as $moment says.
# input way: the content of 0.route
# input needs: as for_each_asset takes it
# input limit_kb: the most that is worth keeping of one, if there is such a limit
# input shows_changes: true if an asset has not changed unless its state has
# input is_left_open: as in checkpoint.sh
. lib/prelude.sh
. lib/changing/keep_asset.sh

keep_next() { find_room "$limit_kb" && keep_asset; }

# A copy that is cut off could leave a container paused.
trap '' HUP PIPE
umask 077
eval "$way"
mark saving started
mark saving for "$checkpoint_name"
if [ "${moment:?}" = before ]; then
  begin_keeping
  if make_checkpoint '' && printf '%s\n' "$way" >"$checkpoint/0.route"; then
    for_each_asset keep_next "$needs"
  else
    mark saving missed 0 store
    [ "$needs" = nothing ] || [ "$needs" = working ]
  fi || {
    discard "$checkpoint"
    mark saving held
    exit 1
  }
elif [ "$is_left_open" = false ] && find_checkpoint "$checkpoint_name"; then
  begin_route
  for state in "$checkpoint"/*.state; do
    base=${state%.state}
    [ ! -f "$state" ] || [ -f "$base.became" ] || seal_asset "$shows_changes"
  done
  close_checkpoint
fi 2>/dev/null
mark saving finished
