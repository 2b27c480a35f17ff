# Tells the watchers of a write the verdict, and prints their reports.
# input verdict: keep or undo
# record pending: a watcher's directory
# record pid: its process
# record since: when that started
. lib/prelude.sh
. lib/writers.sh

tell() {
  if { echo "$verdict" >"$locks/$pending/verdict"; } 2>/dev/null; then signal=CONT; else signal=TERM; fi
  is_running "$pid" "$since" && kill -"$signal" "$pid"
}

collect() {
  while is_running "$pid" "$since"; do pause $((waited_ms < 20 ? 2 : 10)); done
  if [ -r "$locks/$pending/report" ]; then mark report && cat "$locks/$pending/report"; else mark silent; fi
  rm -rf "${locks:?}/$pending"
}

for_each_record tell
for_each_record collect
