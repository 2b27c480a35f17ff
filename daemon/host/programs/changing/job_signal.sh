# Sends a signal to a job, and gives it a moment to end.
# input id: the job's
# input signal: its name
. lib/prelude.sh
. lib/process_family.sh
. lib/jobs.sh

locate "$id"
look "$job"
if [ "$state" != running ]; then
  describe "$job"
  exit
fi
# As root, trust only a folder that the login cannot have written.
# shellcheck disable=SC3067 # dash and BusyBox have -O.
if ! { cd -P "$job" && [ -O . ] && [ -O pid ]; }; then
  echo "its folder is not the job's own" >&2
  exit 1
fi
look .
before=$(family "$pid")
if find_groups "$pid" && [ -n "$groups" ]; then
  for group in $groups; do kill -"$signal" -"$group" && sent=1; done
else
  kill -"$signal" "$pid" && sent=1
fi
[ -n "${sent-}" ] || exit
# A job that was started without setsid leads no session, so its other groups are found by descent.
others=$(echo "$before" | awk -v job="$pid" '
  $1 == job { session = $4 }
  $1 != job && $3 != job && $4 != job { session_of[$1] = $4 }
  END { for (pid in session_of) if (session_of[pid] == session) print pid }')
for other in $others; do kill -"$signal" "$other" 2>/dev/null; done
(umask 022 && echo "$signal" >killed)
mark signalled
for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20; do
  look "$job"
  [ "$state" = running ] || break
  sleep 0.05 2>/dev/null || break
done
name_survivors "$before"
describe "$job"
