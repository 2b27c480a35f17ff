# shellcheck shell=sh
# $1 is the deadline in seconds, $2 the unit, $3 how many lines of its journal, and $4 since when, or empty.
unit=$2

ask_systemd() {
  has_systemd || absent "systemd does not run on this host; use its own service manager through ssh_exec"
  systemctl --no-pager --full "$@" -- "$unit"
}

# The journal knows a unit only by its real name, not by an alias such as sshd for ssh.
read_journal() {
  id=$(ask_systemd show --property=Id) || exit
  read_newest_entries --unit="${id#Id=}" "$@"
}

# Apart from the tail, which the caller's limits may cut short of the failure.
read_last_run() {
  ask_systemd --quiet is-active || read_journal --lines=300
}

probe systemctl "$1" ask_systemd show \
  --property=LoadState,UnitFileState,ActiveState,SubState,Restart,RestartUSec,NRestarts,Result
probe status "$1" ask_systemd --lines=0 status
probe journal "$1" read_journal --lines="$3" ${4:+"--since=$4"}
probe last-run "$1" read_last_run
wait
