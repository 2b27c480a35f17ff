# Saves what a login depends on, waits on the host for the verdict on a change, and takes the change
# back unless that is "keep" or "hold". It lies in the guard's directory, and needs no daemon.
# input seconds: how long it waits after it last heard from the daemon
# input patterns: a line for each guarded path, after the name of its area
# input own_paths: a line for each path or glob that the call can change
# input names: the accounts and groups that it can change
# input login_uid: the login, which it can change without naming it
# input is_wide: true if it may change anything else too
# input deferred: the areas whose files it may change without putting them in force
# input reloaded: the areas whose files it may load
# input settled: the areas whose files are all in force once it has succeeded
# input login_works: true if a new login has just worked
. lib/prelude.sh
. lib/guard/base.sh
. lib/changing/guard/running.sh

box=${0%/*}
base=${box%/*}
signs=$box/verdicts
trap '' HUP PIPE
cd / && umask 022 && exec >"$box/words" 2>&1 && true >"$box/report" && echo $$ >"$box/pid" || exit
umask 077

finish() {
  umask 022
  echo "$1" >"$box/outcome~" && mv "$box/outcome~" "$box/outcome"
  exit
}

save_before() {
  check_tools || return
  names="$names $(awk -F : -v uid="$login_uid" '$3 == uid { printf "%s ", $1 }' /etc/passwd)"
  printf '%s\n' "$own_paths" >"$box/own_paths"
  printf '%s\n' "$patterns" | while read -r area pattern; do
    mkdir -p "$box/areas/$area" && printf '%s\n' "$pattern" >>"$box/areas/$area/patterns" || exit
  done || return
  for directory in "$box"/areas/*; do
    # Somebody may have reloaded by hand.
    [ "$login_works" != true ] || forget_if_tested "${directory##*/}" false
    mark_out_area "$directory" && save_files "$directory" before || return
  done
  save_running "$box/before" && check_tables "$box/before/tables"
}

# This is done as soon as a command ends, so that what others do from then on is known to be theirs.
save_after() {
  has_after=true
  for directory in "$box"/areas/*; do save_files "$directory" after || has_after=false; done
  # This can take seconds, and only a revert needs it.
  case $(readlink "$signs/verdict") in keep | hold) ;; *) save_running "$box/after" ;; esac
}

await_verdict() {
  deadline=$(($(date +%s) + seconds + 1))
  # The host is shutting down, and nobody will test the change.
  trap 'ln -sn revert "$signs/verdict" 2>/dev/null' TERM
  while true; do
    if [ -d "$signs/ended" ]; then
      let_settle
      rmdir "$signs/ended" && save_after && deadline=$(($(date +%s) + seconds + 1))
    fi
    if [ -d "$signs/alive" ] && rmdir "$signs/alive"; then deadline=$(($(date +%s) + seconds + 1)); fi
    if [ -L "$signs/verdict" ] || [ "$(date +%s)" -ge "$deadline" ]; then break; fi
    pause
  done
  # Only one link of this name can be made, so the daemon and the timer cannot both decide.
  ln -sn revert "$signs/verdict" 2>/dev/null
  if [ "$has_after" = false ] || [ -d "$signs/running" ] || [ -d "$signs/ended" ]; then save_after; fi
}

# $1 is true if the call has succeeded.
keep() {
  for directory in "$box"/areas/*; do
    area=${directory##*/} has_loaded=false
    if [ "$area" = sshd ] || is_among "$area" "$deferred"; then list_changes "$directory" && add_record "$directory"; fi
    ! is_among "$area" "$settled" || has_loaded=$1
    forget_if_tested "$area" "$has_loaded"
    # Switching a firewall off changes no rule, and its test would switch it on again.
    [ "$area" = sshd ] || [ -s "$base/untested/$area/paths" ] || is_loaded_at_boot "$area" || continue
    [ ! -d "$base/untested/$area" ] || report untested "$(command_to_test "$base/untested/$area")"
  done
}

was_reloaded() {
  case $1 in
  sshd) must_restart_sshd ;;
  *) is_among "$1" "$reloaded" ;;
  esac
}

revert() {
  mkdir "$box/rejected"
  work_out_wanted
  for directory in "$box"/areas/*; do
    # With no list of what the call left, a file that could not be listed would pass for untouched.
    [ "$has_after" = true ] || report differs "the files of the area ${directory##*/}"
    list_changes "$directory" && revert_files "$directory"
    ! was_reloaded "${directory##*/}" || revert_untested "${directory##*/}"
  done
  if guards accounts && has nscd; then nscd -i passwd -i group 2>/dev/null; fi
  if has_systemd; then
    [ "$(systemctl is-system-running)" != stopping ] || return 0
    if grep -q /systemd/ "$box/report" || { guards sshd && must_restart_sshd; }; then systemctl daemon-reload; fi
  fi
  # What the services make must not be closed to others.
  umask 022
  chmod 700 "$box/wanted" "$box/actual"
  if guards sshd && must_restart_sshd; then restart_sshd; fi
  if guards_firewall; then revert_firewall; fi
}

has_after=false
save_before || finish unarmed
(umask 022 && true >"$box/armed")
await_verdict
case $(readlink "$signs/verdict") in
keep) outcome=kept && keep true ;;
hold) outcome=kept && keep false ;;
# If the daemon never got through, nothing ran, and any difference is the work of others.
*) if [ -d "$signs/reached" ]; then outcome=reverted && revert; else outcome=unarmed; fi ;;
esac
# The copies stay if somebody must finish the work by hand.
if grep -q '^differs ' "$box/report"; then finish failed; fi
rm -rf "$box/areas" "$box/before" "$box/after" "$box/now" "$box/wanted" "$box/actual" "$box/batch"
finish "$outcome"
