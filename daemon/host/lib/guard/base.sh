# Where the guard keeps its state. Root's is gone after a boot, as are the timers that need it.
root_base=/var/run/ssh-mcp-guard

# Succeeds while the timer of the latest guard under the directory $1 runs.
is_pending() {
  [ ! -e "$1/pending/outcome" ] && read -r pid 2>/dev/null <"$1/pending/pid" || return
  [ -d "/proc/$pid" ] || kill -0 "$pid" 2>/dev/null
}

pause() { sleep 0.05 2>/dev/null || sleep 1; }

# Waits up to 20 seconds for that timer to end.
outwait_pending() {
  give_up_at=$(($(date +%s) + 20))
  while is_pending "$1"; do
    [ "$(date +%s)" -lt "$give_up_at" ] || return
    pause
  done
}
