# Probes of service managers. A manager is "system", or the uid of an account whose own is meant.

# Under sudo or doas this is still the account that logged in.
login_uid() {
  uid=$(id -u)
  [ "$uid" != 0 ] || uid=${SUDO_UID:-$(id -u ${DOAS_USER:+"$DOAS_USER"})}
  echo "$uid"
}

has_user_manager() { [ -S "/run/user/$1/systemd/private" ]; }

# ask_manager MANAGER ARGUMENT...
ask_manager() {
  has_systemd || absent "systemd does not run on this host; use its own service manager through ssh_exec"
  owner=$1 runtime=/run/user/$1
  shift
  set -- --no-pager --full "$@"
  if [ "$owner" = system ]; then
    systemctl "$@"
  elif [ "$owner" = "$(id -u)" ]; then
    XDG_RUNTIME_DIR=$runtime systemctl --user "$@"
  else
    # systemctl will not talk to another account's manager, even as root, and its --machine would
    # open a session. The account can inspect this process, so it gets no terminal and no variables.
    env -i PATH="$PATH" LC_ALL=C ${TZ:+"TZ=$TZ"} XDG_RUNTIME_DIR="$runtime" \
      setsid setpriv --reuid="$owner" --regid="$(stat -c %g "$runtime")" --clear-groups --no-new-privs \
      systemctl --user "$@"
  fi
}

# show_units MANAGER PROPERTIES ARGUMENT...
# Prints the host's time, and then those properties and the ones that tell of restarts.
show_units() {
  export TZ=UTC
  owner=$1 properties=$2
  shift 2
  date +Now=%s
  ask_manager "$owner" show --property="$properties,NRestarts,InactiveExitTimestamp,ExecMainStartTimestamp" "$@"
}

# The first line names the kind of manager.
read_services() {
  if has_systemd; then
    echo systemd
    ask_manager "$1" list-units --plain --no-legend --state=running,failed,activating
  elif has rc-status; then
    echo openrc
    rc-status --nocolor --servicelist
  else
    absent 'this host runs neither systemd nor OpenRC; list its processes with ps through ssh_exec'
  fi
}

read_restarts() { show_units "$1" Id --state=running,activating,deactivating,reloading '*.service'; }

# Runs a probe on the login's own manager.
for_login() {
  owner=$(login_uid)
  has_user_manager "$owner" || absent 'this login has no user manager running'
  "$1" "$owner"
}

probe_services() {
  probe services "$1" read_services system
  probe services-restarts "$1" read_restarts system
  probe user-services "$1" for_login read_services
  probe user-services-restarts "$1" for_login read_restarts
}
