# Ends every process group in a process session. It succeeds only if none is left.
# What has left the session is named and spared, since it may be a dpkg halfway through its work.
# input target_session: the id of the session, which is also the pid of its shell
# input signals: one signal for each round
. lib/process_groups.sh
. lib/process_family.sh

# A process whose parent has ended can still be known by its output.
related=$target_session
if [ -p "/proc/$target_session/fd/1" ]; then
  for output in /proc/[0-9]*/fd/1; do
    pid=${output#/proc/}
    # shellcheck disable=SC3013 # dash and BusyBox have -ef.
    [ "$output" -ef "/proc/$target_session/fd/1" ] && related="$related ${pid%%/*}"
  done
fi
before=$(family "$related")
# On a terminal, sudo runs its command in a session of its own.
sudo_sessions=$(echo "$before" | awk '$1 == $4 && $5 ~ /^sudo/ { print $1 }')

status=1
for signal in $signals; do
  targets=''
  for session in $sudo_sessions; do find_groups "$session" && targets=$targets$groups; done
  if ! find_groups "$target_session"; then
    # The shell has no group of its own, so only the shell itself can be killed safely.
    kill -KILL "$target_session"
    break
  fi
  if [ -z "$targets$groups" ]; then
    status=0
    break
  fi
  for group in $targets $groups; do kill -"$signal" -"$group"; done
  sleep 0.05 || sleep 1
done
name_survivors "$before"
exit "$status"
