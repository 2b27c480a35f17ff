# Keeping a job alive where logind kills a login's processes at logout.

logind_setting() {
  busctl get-property org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager "$@"
}

# $1 is the uid of the login. logind is asked, because its files do not show what it was built with.
is_killed_at_logout() {
  grep -qs 'session-.*\.scope' /proc/self/cgroup || return
  logind_setting KillUserProcesses KillOnlyUsers KillExcludeUsers 2>/dev/null | {
    read -r by_default && read -r only && read -r excluded || exit
    [ "$by_default $only" != 'b false as 0' ] || exit
    login=$(id -un "$1")
    case $excluded in *"\"$login\""*) exit 1 ;; 'as 0') [ "$1" != 0 ] || exit ;; esac
    case $only in 'as 0' | *"\"$login\""*) exit 0 ;; *) exit 1 ;; esac
  }
}

# Sets $scope to a command that takes the job out of the login's session, if that is needed and works.
# $1 is the uid of the login. A user's own scopes outlast the logout only if the user lingers.
choose_scope() {
  scope=
  is_killed_at_logout "$1" || return
  if [ "$(id -u)" = 0 ]; then
    scope='systemd-run --quiet --scope'
  else
    scope='systemd-run --quiet --scope --user'
    [ -e "/var/lib/systemd/linger/$(id -un)" ] || mark dies-at-logout
  fi
  if ! $scope true 2>/dev/null; then
    scope=
    mark dies-at-logout
  fi
}
