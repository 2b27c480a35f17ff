# shellcheck shell=sh disable=SC2154 # The daemon sets the inputs.
# Describes the job $id. Then prints $bytes of its output from $offset, or from its end if
# $offset is empty.
. lib/prelude.sh
. lib/process_groups.sh
. lib/jobs.sh

locate
look "$job"
describe
[ -f "$job/output.log" ] || exit 0
if [ -z "$offset" ]; then
  mark output
  tail -c "$bytes" "$job/output.log"
else
  size=$(wc -c <"$job/output.log") || exit
  mark output "$((size))"
  [ "$offset" -lt "$size" ] || exit 0
  # OpenBSD's head has no -c.
  tail -c "+$((offset + 1))" "$job/output.log" 2>/dev/null | { head -c "$bytes" || dd bs=1 count="$bytes"; } 2>/dev/null
fi
