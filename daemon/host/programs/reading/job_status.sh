# Describes a job, and prints part of its output.
# input id: the job's
# input bytes: how much to print
# input offset: where to start, or nothing for the end of the output
. lib/prelude.sh
. lib/jobs.sh

locate "$id"
describe "$job"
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
