# shellcheck shell=sh
# Ends every process group in the process session $1. Succeeds only if none is left.
session=$1

# Sets $groups. A zombie is already dead, and no signal changes that.
find_groups() {
  groups=
  if [ ! -r /proc/self/stat ]; then
    groups=$(ps -Ao pgid=,stat= | awk -v session="$session" '$1 == session && $2 !~ /^Z/ { print $1 }')
    return
  fi
  for file in /proc/[0-9]*/stat; do
    { read -r line <"$file"; } 2>/dev/null || continue
    # shellcheck disable=SC2086 # The fields after the name: state, parent, group, session.
    set -- ${line##*) }
    if [ "$4" = "$session" ] && [ "$1" != Z ] && [ "$3" -gt 1 ]; then
      groups="$groups $3"
    elif [ "$file" = "/proc/$session/stat" ] && [ "$4" != "$session" ]; then
      # With no setsid the shell shares its group with other channels, which must be spared.
      kill -KILL "$session"
      exit 1
    fi
  done
}

# TERM first and a moment to clean up, then KILL.
for signal in TERM 0 0 0 0 0 0 0 0 0 0 KILL KILL KILL KILL KILL; do
  find_groups
  [ -z "$groups" ] && exit 0
  for group in $groups; do kill -"$signal" -"$group" 2>/dev/null; done
  sleep 0.05 2>/dev/null || sleep 1
done
exit 1
