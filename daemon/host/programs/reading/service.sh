# Reads one unit's state and journal.
# input deadline: the seconds that each probe has
# input manager: system, or the uid of the account whose own manager is asked
# input unit: its name
# input lines: how many lines of its journal
# input since: the time of the oldest of them, or nothing
. lib/prelude.sh
. lib/probes.sh
. lib/health.sh
. lib/units.sh

ask() { ask_manager "$manager" "$@" -- "$unit"; }

# The journal knows a unit only by its real name, not by an alias such as sshd for ssh.
read_journal() {
  id=$(ask show --property=Id) || exit
  id=${id#Id=}
  if [ "$manager" = system ]; then
    read_newest_entries --unit="$id" "$@"
    return
  fi
  # --user-unit would find only the units of whoever runs journalctl.
  set -- "$@" "_SYSTEMD_USER_UNIT=$id" "_SYSTEMD_OWNER_UID=$manager" + "USER_UNIT=$id" "_UID=$manager"
  # Where the account has a journal of its own, the hint that it cannot see the rest does not matter.
  own=$(journalctl --quiet --boot --lines=1 "_SYSTEMD_UNIT=user@$manager.service" "_UID=$manager" 2>/dev/null)
  read_newest_entries ${own:+--quiet} "$@"
}

# Apart from the tail, which the caller's limits may cut short of the failure.
read_last_run() {
  if ask --quiet is-active; then
    case $(ask show --property=NRestarts) in '' | NRestarts=0) return ;; esac
  fi
  read_journal --lines=300
}

# Prints "login|other UID ACCOUNT LOAD-STATE ACTIVE-STATE", with "?" for the states if there is no answer.
ask_account() {
  has_user_manager "$2" || return 0
  if ! said=$(ask_manager "$2" show --property=LoadState,ActiveState -- "$unit"); then
    # A manager that has stopped meanwhile runs nothing.
    ask_manager system --quiet is-active "user@$2.service" || return 0
  fi
  name=$(id -nu "$2" | tr ' ' _)
  printf '%s\n' "$said" | awk -F = -v account="$1 $2 ${name:-$2}" '
    $2 ~ /^[a-z-]+$/ { state[$1] = $2 }
    END {
      if ("LoadState" in state && "ActiveState" in state) print account, state["LoadState"], state["ActiveState"]
      else print account, "? ?"
    }'
}

# Only root can ask other accounts, and it does so only for a unit that the system does not have.
read_accounts() {
  login=$(login_uid)
  ask_account login "$login"
  [ "$(id -u)" = 0 ] || return 0
  [ "$(ask show --property=LoadState)" = LoadState=not-found ] || return 0
  for directory in /run/user/[0-9]*; do
    [ "${directory##*/}" = "$login" ] || ask_account other "${directory##*/}"
  done
}

probe systemctl "$deadline" show_units "$manager" \
  LoadState,UnitFileState,ActiveState,SubState,Restart,RestartUSec,Result -- "$unit"
probe status "$deadline" ask --lines=0 status
probe journal "$deadline" read_journal --lines="$lines" ${since:+"--since=$since"}
probe last-run "$deadline" read_last_run
[ "$manager" != system ] || probe accounts "$deadline" read_accounts
wait
