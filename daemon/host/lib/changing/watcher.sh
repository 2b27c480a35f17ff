# A write that may be taken back leaves a watcher on the host: a process that holds the file's lock until
# write_settle.sh says keep or undo. If the connection ends first, or time runs out, it undoes the write.
# It needs no channel, so validate can run on a host that allows only one.
# input watcher_ms: how long it waits for a verdict
# input pause_ms: how long it sleeps between looks

# Sets $connection to the SSH server's process for this connection, or to nothing.
find_connection() {
  connection=$$
  while [ "${connection:-0}" -gt 1 ]; do
    if [ -r /proc/self/stat ]; then
      { read -r line <"/proc/$connection/stat"; } 2>/dev/null || break
      program=${line#*\(}
      # shellcheck disable=SC2086 # This splits the fields that follow the name of the process.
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

# Sets $fingerprint to something that differs once the file $1 has been replaced or written to.
take_fingerprint() {
  examine "$1"
  fingerprint="$inode $size $(stamp "$1" 2>/dev/null)"
}

# Succeeds if the file $1 no longer has the fingerprint $2.
has_changed() {
  [ -f "$1" ] || return 0
  take_fingerprint "$1"
  [ "$fingerprint" != "$2" ]
}

# Puts back the old content $1 with the mode $2 and the ids $3, or removes the file if it is new.
undo() {
  if [ -z "$1" ]; then
    { hold_directory "${path%/*}" && rm -f "$held_directory/${path##*/}"; } || fail
  else
    stage_output "$path" ".upload-$tag.$name" '' cat "$1"
    replace_file "$staged" "$path" "$2" "$3" '' '' true || fail "$failure"
  fi
}

# Sleeps for $pause_ms, or until a signal comes, such as the CONT of write_settle.sh. If sleep fails, as where
# it takes no fractions, pause does the waiting.
doze() {
  thousandths=$((1000 + pause_ms))
  sleep "0.${thousandths#1}" 2>/dev/null &
  wait $!
  case $? in 0) waited_ms=$((waited_ms + pause_ms)) ;; 1 | 2 | 127) pause "$pause_ms" ;; esac
}

# $1 is the fingerprint of the file as it was written, and the rest is for undo.
watch() {
  marker=watcher is_terminated=false waited_ms=0 staged='' private_directory='' rights=''
  trap 'is_terminated=true' TERM
  trap clean_up EXIT
  find_own_pid
  name_entry "$key" "$device" "$inode" "$nonce" "$pid"
  lock=$own_entry
  trap : CONT
  until [ -s "$locks/$pending/verdict" ] || is_abandoned; do doze; done
  trap '' TERM
  trap - CONT
  if { read -r verdict <"$locks/$pending/verdict"; } 2>/dev/null && [ "$verdict" = keep ]; then
    mark kept
    if has_changed "$path" "$1"; then mark altered; fi
  elif has_changed "$path" "$1"; then
    mark overtaken
  else
    undo "$2" "$3" "$4"
    mark undone
  fi
  obsolete=$2
}

start_watcher() {
  find_connection
  take_fingerprint "$path"
  # Putting the old content back would lose what another program has added since it was copied.
  if [ "$how" = append ] && [ "$size" != $(($(cat "$saved" "$staged" | wc -c))) ]; then fingerprint=; fi
  unwatched=
  # What hold.sh has open would keep a filesystem busy.
  (exec 6<&- 7<&- 9<&- && watch "$fingerprint" "$saved" "$old_mode" "$old_ids") </dev/null >"$locks/$pending/report" 2>&1 &
  name_entry "$key" "$device" "$inode" "$nonce" $!
  create "$own_entry"
  mark watched $! "$start" "$existed"
}
