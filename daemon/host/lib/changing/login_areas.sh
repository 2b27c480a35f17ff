# How each area that a login depends on is saved and put back. The functions for a whole area take its
# name, the login's home, and the directory of its saved state.
. lib/changing/place.sh

# Calls $4 with each path of an area, the place of its saved copy, and $5.
for_each_path() {
  copies=$3 visit=$4 passed=${5-} number=0
  case $1 in
  sshd) set -- /etc/ssh /etc/default/ssh /etc/systemd/system/ssh.socket.d /etc/systemd/system/ssh.service.d /etc/systemd/system/sshd.service.d ;;
  keys) set -- "$2/.ssh" ;;
  accounts) set -- /etc/passwd /etc/shadow /etc/group /etc/gshadow /etc/pam.d /etc/security /etc/nsswitch.conf /etc/shells /etc/nologin /etc/hosts.allow /etc/hosts.deny ;;
  sudo) set -- /etc/sudoers /etc/sudoers.d /etc/doas.conf ;;
  firewall) set -- /etc/nftables.conf /etc/iptables /etc/sysconfig/iptables /etc/ufw /etc/default/ufw /etc/firewalld ;;
  esac
  is_whole=true
  for path; do "$visit" "$path" "$copies/$((number += 1))" "$passed" || is_whole=false; done
  [ "$is_whole" = true ]
}

save_path() { ! is_there "$1" || cp -a "$1" "$2"; }

# nft cannot always load what iptables has made, so each saves its own tables.
save_rules() {
  for program in iptables ip6tables; do
    { has $program-save && $program-save >"$1/$program" 2>/dev/null; } || rm -f "$1/$program"
  done
  has nft && tables=$(nft list tables) || return 0
  { echo 'flush ruleset' && echo "$tables" | while read -r _ family table; do
    [ -z "$table" ] || grep -qxF "*$table" "$1/${family}tables" 2>/dev/null || nft list table "$family" "$table" || exit
  done; } >"$1/nft"
}

# These two keep the mode and the owner of the directory $1 in the file $2.
save_home() { stat -c '%a %u:%g' "$1/" >"$2" 2>/dev/null || stat -f '%Lp %u:%g' "$1/" >"$2"; }

restore_home() {
  read -r mode ids <"$2" && chmod "$mode" "$1/" || return
  chown "$ids" "$1/" 2>/dev/null || true
}

save_area() {
  mkdir "$3" && for_each_path "$@" save_path || return
  case $1 in firewall) save_rules "$3" ;; keys) save_home "$2" "$3/home" ;; esac
}

is_unchanged() { ! is_there "$1" || [ -z "$(find "$1" -newer "${2%/*}" 2>/dev/null | head -n 1)" ]; }

# After a day, a change by hand suggests that somebody has reloaded by hand too.
is_outdated() { [ -n "$(find "$3" -prune -mtime +0)" ] && ! for_each_path "$@" is_unchanged; }

# What is taken away is kept under the directory $3, in case it holds somebody's work.
restore_path() {
  ! is_there "$1" || { mkdir -p "$3${1%/*}" && cp -a "$1" "$3$1"; }
  is_there "$2" || { rm -rf "$1"; return; }
  rm -rf "$1.guard-new" "$1.guard-old" && cp -a "$2" "$1.guard-new" || return
  if [ -d "$1" ] || [ -d "$1.guard-new" ]; then
    swap_in "$1.guard-new" "$1" "$1.guard-old" || return
  else
    examine "$2"
    put_in_place either "$1.guard-new" "$1" "$mode" "$ids" "$3$1" || return
  fi
  rm -rf "$1.guard-new" "$1.guard-old"
}

restore_rules() {
  ! firewall-cmd --state >/dev/null 2>&1 || { firewall-cmd --reload; return; }
  [ ! -f "$1/nft" ] || nft -f "$1/nft" || return
  for program in iptables ip6tables; do
    [ -f "$1/$program" ] || continue
    # A table that the saved rules do not name would keep its new rules.
    $program-save 2>/dev/null | grep -qx '\*filter' && printf '*filter\n:INPUT ACCEPT\n:FORWARD ACCEPT\n:OUTPUT ACCEPT\nCOMMIT\n' | $program-restore
    $program-restore <"$1/$program" || return
  done
}

restart_sshd() {
  if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    systemctl reset-failed ssh sshd ssh.socket 2>/dev/null
    ! systemctl -q is-enabled ssh.socket 2>/dev/null || { systemctl stop ssh; systemctl restart ssh.socket; return; }
    systemctl restart ssh 2>/dev/null || systemctl restart sshd
  else
    service ssh restart || service sshd restart || kill -HUP "$(cat /var/run/sshd.pid)"
  fi
}

# $4 is the directory for what is taken away.
restore_area() {
  for_each_path "$1" "$2" "$3" restore_path "$4"
  has_files=$?
  case $1 in sshd) restart_sshd ;; keys) restore_home "$2" "$3/home" ;; firewall) restore_rules "$3" ;; esac || return
  return "$has_files"
}
