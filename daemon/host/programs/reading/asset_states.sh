# Prints for each asset of a checkpoint that is not back yet: its name, its state before the change, after
# it and now, and the path of its copy.
# input checkpoint_name: its ID.MILLISECONDS
. lib/prelude.sh
. lib/assets.sh

if ! find_checkpoint "$checkpoint_name" || [ -e "$checkpoint/undone" ]; then mark gone && exit; fi
eval "$(cat "$checkpoint/0.route")"
begin_route
for state in "$checkpoint"/*.state; do
  base=${state%.state}
  if [ ! -f "$state" ] || [ -f "$base.done" ]; then continue; fi
  IFS= read -r name <"$base.name" && IFS= read -r was <"$base.was" || exit
  { IFS= read -r became <"$base.became"; } 2>/dev/null || became=''
  if get look; then mark asset "${base##*/}"; else mark unreached "${base##*/}" && answer=$said; fi
  printf '%s\n' "$name" "$was" "$became" "$answer" "$base.copy"
done
mark end
