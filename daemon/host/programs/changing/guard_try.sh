# Tries what a login of ours does not show, and prints a mark for each of "$@" that works. It counts as
# changing because it runs the login's start-up files.
. lib/prelude.sh
. lib/guard/untested.sh

# A person's login reads files that a command's does not. The text comes as input, so that a start-up
# file may hand over to another shell.
has_shell() {
  set -- "${SHELL:-/bin/sh}" -l -i
  ! has timeout || set -- timeout -s KILL 15 "$@"
  echo 'unset HISTFILE; exec echo ssh-mcp""-shell' | "$@" 2>/dev/null | grep -q ssh-mcp-shell
}

starts_at_boot() {
  has_systemd || return
  case $(systemctl get-default) in multi-user.target | graphical.target) ;; *) return 1 ;; esac
  service=$(unit_of sshd)
  is_enabled "$service" && return
  is_enabled "$(unit_of socket)" && [ "$(systemctl show -p LoadState "$service")" = LoadState=loaded ]
}

for ability; do
  case $ability in
  shell) ! has_shell || mark shell ;;
  boot) ! starts_at_boot || mark boot ;;
  esac
done
