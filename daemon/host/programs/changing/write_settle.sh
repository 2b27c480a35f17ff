# shellcheck shell=sh disable=SC2154 # The daemon and writers.sh set the variables.
# Tells the guards of a write the $verdict, and prints their reports. Each record has the guard's
# $pending directory, and its $pid and $since.
. lib/prelude.sh
. lib/writers.sh

tell() {
  if { echo "$verdict" >"$locks/$pending/verdict"; } 2>/dev/null; then signal=CONT; else signal=TERM; fi
  is_running "$pid" "$since" && kill -"$signal" "$pid"
}

collect() {
  while is_running "$pid" "$since"; do pause $((waited_ms < 20 ? 2 : 10)); done
  if [ -r "$locks/$pending/report" ]; then mark report found && cat "$locks/$pending/report"; else mark report missing; fi
  rm -rf "${locks:?}/$pending"
}

for_each_record tell
for_each_record collect
