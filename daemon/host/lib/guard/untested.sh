# Finds out whether changed files of sshd or of a firewall are in force, which a login must wait for to
# prove anything about them.
#
# Until then, `untested/AREA` in the guard's directory holds a numbered record of each change, the list
# `paths`, and for sshd the flags `listens` (where it listens changed) and `boots` (what starts it did).

has_systemd() { [ -d /run/systemd/system ]; }
is_active() { has_systemd && systemctl -q is-active "$1" 2>/dev/null; }
is_enabled() { has_systemd && [ "$(systemctl is-enabled "$1" 2>/dev/null)" = enabled ]; }

# Prints the first of these units that the host has, or else the last.
first_unit() {
  for candidate; do
    [ "$(systemctl show -p LoadState "$candidate" 2>/dev/null)" != LoadState=loaded ] || break
  done
  echo "$candidate"
}

unit_of() {
  case $1 in
  sshd) first_unit ssh.service dropbear.service sshd.service ;;
  socket) first_unit ssh.socket sshd.socket ;;
  iptables) first_unit netfilter-persistent.service iptables.service ;;
  *) echo "$1.service" ;;
  esac
}

# These print times in a form that sorts as text, or nothing if they cannot tell.
changed_at() { TZ=UTC stat -c %z "$@" 2>/dev/null | sort | tail -n 1; }
sshd_loaded_at() { changed_at /var/run/sshd.pid /var/run/dropbear.pid; }
units_loaded_at() { changed_at /run/systemd/generator; }

started_at() {
  is_active "$1" || return 0
  {
    TZ=UTC systemctl show --timestamp=us -p ActiveEnterTimestamp "$1" 2>/dev/null ||
      TZ=UTC systemctl show -p ActiveEnterTimestamp "$1" | sed 's/ UTC/.999999/'
  } | cut -d ' ' -f 2,3
}

is_later() { [ -n "$1" ] && [ "$(printf '%s\n' "$1" "$2" | sort | head -n 1)" != "$1" ]; }

# Prints when the last of the paths on its input changed. A removal shows in the directory above.
last_change() {
  while IFS= read -r nearest; do
    until [ -z "$nearest" ] || [ -e "$nearest" ]; do nearest=${nearest%/*}; done
    changed_at "${nearest:-/}"
  done | sort | tail -n 1
}

# Succeeds if the unit $1 has started since systemd read its units, and that was after the time $2.
has_started_anew() { is_later "$(units_loaded_at)" "$2" && is_later "$(started_at "$1")" "$(units_loaded_at)"; }

# The next three take the directory of sshd's untested changes.
needs_restart() { grep -qE '/systemd/|^/etc/(default|sysconfig)/|^/usr/sbin/' "$1/paths"; }
needs_socket() { is_active "$(unit_of socket)" && { [ -e "$1/listens" ] || grep -q /systemd/ "$1/paths"; }; }

# Succeeds if a socket would start sshd after a boot and does not now, or the other way round.
boots_otherwise() {
  [ -e "$1/boots" ] || return
  if is_enabled "$(unit_of socket)"; then ! is_active "$(unit_of socket)"; else is_active "$(unit_of socket)"; fi
}

# $1 is that directory, $2 the time of the change, and $3 says whether a command has reloaded sshd.
sshd_has_loaded() {
  ! boots_otherwise "$1" || return
  if needs_socket "$1"; then
    has_started_anew "$(unit_of socket)" "$2" || return
  elif grep -q /systemd/ "$1/paths"; then
    has_started_anew "$(unit_of sshd)" "$2" || return
  fi
  if is_active "$(unit_of socket)" && [ "$(systemctl show -p Accept "$(unit_of socket)")" = Accept=yes ]; then
    true # Each login starts an sshd of its own.
  elif needs_restart "$1" && has_systemd; then
    is_later "$(started_at "$(unit_of sshd)")" "$2"
  elif [ -n "$(sshd_loaded_at)" ] && [ "$(sshd_loaded_at)" != "$2" ]; then
    is_later "$(sshd_loaded_at)" "$2"
  else
    [ "$3" = true ] || is_later "$(started_at "$(unit_of sshd)")" "$2"
  fi
}

# $1 is the directory of an area's untested changes. $2 is true if a command has just loaded the area's
# files, which may leave no trace on the host.
is_in_force() {
  changed=$(last_change <"$1/paths")
  case ${1##*/} in
  sshd) sshd_has_loaded "$1" "$changed" "$2" ;;
  *) [ "$2" = true ] || is_later "$(started_at "$(unit_of "${1##*/}")")" "$changed" ;;
  esac
}

is_loaded_at_boot() {
  case $1 in
  sshd) true ;;
  ufw) grep -qs '^ENABLED=yes' /etc/ufw/ufw.conf ;;
  *) ! has_systemd || is_enabled "$(unit_of "$1")" ;;
  esac
}

# Prints the command that puts the untested changes in the directory $1 in force.
command_to_test() {
  service=$(unit_of "${1##*/}") socket=$(unit_of socket)
  case ${1##*/} in
  ufw) echo 'ufw reload' && return ;;
  firewalld) is_active firewalld && echo 'firewall-cmd --reload' && return ;;
  esac
  if ! has_systemd; then
    [ ! -e /etc/init.d/ssh ] || [ "$service" != sshd.service ] || service=ssh
    echo "service ${service%.service} restart"
  elif [ "${1##*/}" != sshd ]; then
    echo "systemctl restart $service"
  elif boots_otherwise "$1" && ! is_enabled "$socket"; then
    echo "systemctl daemon-reload && systemctl stop $socket && systemctl restart $service"
  elif boots_otherwise "$1" || needs_socket "$1"; then
    echo "systemctl daemon-reload && systemctl stop $service && systemctl restart $socket"
  elif needs_restart "$1"; then
    echo "systemctl daemon-reload && systemctl restart $service"
  else
    echo "systemctl restart $service"
  fi
}
