# A command that has a service take up its files again. $1 is its unit, if it has one, and the rest is the
# command. Its name is that command, and its state the unit's activity and the unit.
. lib/managers.sh

unit=$1
shift
command=$(quoted "$@") program=$1 manager=--system
[ "${2-}" != --user ] || manager=--user
shown=$(echo "$*" | sed 's/ --system / /')

names() { echo "$shown"; }

look() {
  if [ -n "$unit" ] && has systemctl; then echo "$(activity_of "$unit") $unit"; else echo active; fi
}

restore() {
  wait_for_copy || exit
  if [ -n "$unit" ] && has systemctl; then
    [ "$(control show -p NeedDaemonReload -- "$unit")" != NeedDaemonReload=yes ] || control daemon-reload
    control reset-failed -- "$unit" 2>/dev/null
    # A service that the new files have brought down cannot reload.
    if [ "$(control is-active -- "$unit")" != active ]; then control restart -- "$unit" && echo restored && exit; fi
  fi
  if [ "$program" = systemctl ]; then export XDG_RUNTIME_DIR="${XDG_RUNTIME_DIR:-/run/user/$(id -u)}"; fi
  # What it starts must not hold our output open.
  log=$(mktemp) || exit
  if (umask 022 && eval "$command") </dev/null >"$log" 2>&1; then echo restored; else tail -n 3 "$log" >&2; fi
  rm -f "$log"
}
