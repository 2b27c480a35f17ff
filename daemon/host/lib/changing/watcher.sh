# shellcheck shell=sh disable=SC2154,SC2034,SC2086,SC2030,SC2031 # write.sh has the variables, and the watcher its own copies.
# A write that has a validate leaves a watcher on the host: a process that holds the file's lock until
# verdict.sh says keep or undo. If the connection ends first, or time runs out, it undoes the write.
# It needs no channel, so validate can run on a host that allows only one.

# Sets $connection to the SSH server's process for this connection, or to nothing.
find_connection() {
  connection=$$
  while [ "${connection:-0}" -gt 1 ]; do
    if [ -r /proc/self/stat ]; then
      { read -r line <"/proc/$connection/stat"; } 2>/dev/null || break
      program=${line#*\(}
      set -- ${line##*) }
      parent=$2
    else
      program=$(ps -o ucomm= -p "$connection") parent=$(($(ps -o ppid= -p "$connection")))
    fi
    case $program in sshd* | dropbear*) find_start "$connection" && connection_start=$start && return ;; esac
    connection=$parent
  done
  connection=
}

is_abandoned() {
  [ "$is_terminated" = true ] || [ ! -d "$locks/$pending" ] || [ "$waited_ms" -ge "$watcher_ms" ] ||
    { [ -n "$connection" ] && ! is_running "$connection" "$connection_start"; }
}

# Sets $fingerprint to something that differs once the file has been replaced or written to.
take_fingerprint() {
  examine "$path"
  fingerprint="$inode $size $(stamp "$path" 2>/dev/null)"
}

undo() {
  written=$fingerprint
  [ ! -f "$path" ] || take_fingerprint
  if [ ! -f "$path" ] || [ "$fingerprint" != "$written" ]; then fail changed; fi
  if [ -z "$saved" ]; then
    rm -f "$path" || fail
  else
    source=undo wanted_mode='' owner='' precondition=none may_lose=true
    stage_version "$saved"
    replace_file
    obsolete=$restored
  fi
  mark undone
}

# Sleeps for $pause_ms, or until a signal comes, such as the CONT of verdict.sh. If sleep fails, as where
# it takes no fractions, pause does the waiting.
doze() {
  thousandths=$((1000 + pause_ms))
  sleep "0.${thousandths#1}" 2>/dev/null &
  wait $!
  case $? in 0) waited_ms=$((waited_ms + pause_ms)) ;; 1 | 2 | 127) pause "$pause_ms" ;; esac
}

watcher() {
  marker=watcher is_terminated=false waited_ms=0 staged=''
  trap 'is_terminated=true' TERM
  trap clean_up EXIT
  find_own_pid
  name_entry "$pid"
  lock=$own_entry
  trap : CONT
  until [ -s "$locks/$pending/verdict" ] || is_abandoned; do doze; done
  trap '' TERM
  trap - CONT
  if { read -r verdict <"$locks/$pending/verdict"; } 2>/dev/null && [ "$verdict" = keep ]; then
    mark kept
    written=$fingerprint
    take_fingerprint
    [ "$fingerprint" = "$written" ] || mark altered
    [ -z "$saved" ] || prune_versions
  else
    undo
  fi
}

start_watcher() {
  find_connection
  take_fingerprint
  (watcher) </dev/null >"$locks/$pending/report" 2>&1 &
  name_entry $!
  create "$own_entry" ''
  mark watched $! "$start" && printf %s "$saved"
}
