# shellcheck shell=sh disable=SC2154,SC2015 # The script that follows sets $login_home.
# How each area that a login depends on is saved and put back.

# Calls $2 with each path of the area $1 and its number.
for_each_path() {
  visit=$2 number=0
  case $1 in
  sshd) set -- /etc/ssh /etc/default/ssh /etc/systemd/system/ssh.socket.d /etc/systemd/system/ssh.service.d /etc/systemd/system/sshd.service.d ;;
  keys) set -- "$login_home/.ssh" ;;
  accounts) set -- /etc/passwd /etc/shadow /etc/group /etc/gshadow /etc/pam.d /etc/security /etc/nsswitch.conf /etc/shells /etc/nologin /etc/hosts.allow /etc/hosts.deny ;;
  sudo) set -- /etc/sudoers /etc/sudoers.d /etc/doas.conf ;;
  firewall) set -- /etc/nftables.conf /etc/iptables /etc/sysconfig/iptables /etc/ufw /etc/default/ufw /etc/firewalld ;;
  esac
  is_whole=true
  for path; do "$visit" "$path" $((number += 1)) || is_whole=false; done
  [ "$is_whole" = true ]
}

is_there() { [ -e "$1" ] || [ -L "$1" ]; }

save_path() { ! is_there "$1" || cp -a "$1" "$saved/$2"; }

# nft cannot always load what iptables has made, so each saves its own tables.
save_rules() {
  for program in iptables ip6tables; do
    has $program-save && $program-save >"$1/$program" 2>/dev/null || rm -f "$1/$program"
  done
  has nft && tables=$(nft list tables) || return 0
  { echo 'flush ruleset' && echo "$tables" | while read -r _ family table; do
    [ -z "$table" ] || grep -qxF "*$table" "$1/${family}tables" 2>/dev/null || nft list table "$family" "$table" || exit
  done; } >"$1/nft"
}

save_home() { stat -c '%a %u:%g' "$login_home/" >"$saved/home" 2>/dev/null || stat -f '%Lp %u:%g' "$login_home/" >"$saved/home"; }

restore_home() { read -r mode ids <"$saved/home" && chmod "$mode" "$login_home/" && { chown "$ids" "$login_home/" 2>/dev/null || true; }; }

save_area() {
  saved=$2
  mkdir "$saved" && for_each_path "$1" save_path || return
  case $1 in firewall) save_rules "$saved" ;; keys) save_home ;; esac
}

is_unchanged() { ! is_there "$1" || [ -z "$(find "$1" -newer "$saved" 2>/dev/null | head -n 1)" ]; }

# After a day, a change by hand suggests that somebody has reloaded by hand too.
is_outdated() {
  saved=$2
  [ -n "$(find "$saved" -prune -mtime +0)" ] && ! for_each_path "$1" is_unchanged
}

# What is taken away is kept under $rejected, in case it holds somebody's work.
restore_path() {
  ! is_there "$1" || { mkdir -p "$rejected${1%/*}" && cp -a "$1" "$rejected$1"; }
  is_there "$saved/$2" || { rm -rf "$1"; return; }
  rm -rf "$1.guard-new" "$1.guard-old" && cp -a "$saved/$2" "$1.guard-new" || return
  [ ! -d "$1" ] && [ ! -d "$1.guard-new" ] || ! is_there "$1" || mv "$1" "$1.guard-old" || return
  # A file that is mounted cannot be replaced.
  mv -f "$1.guard-new" "$1" || cat "$1.guard-new" >"$1" || return
  rm -rf "$1.guard-new" "$1.guard-old"
}

restore_rules() {
  ! firewall-cmd --state >/dev/null 2>&1 || { firewall-cmd --reload; return; }
  [ ! -f "$saved/nft" ] || nft -f "$saved/nft" || return
  for program in iptables ip6tables; do
    [ -f "$saved/$program" ] || continue
    # A table that the saved rules do not name would keep its new rules.
    $program-save 2>/dev/null | grep -qx '\*filter' && printf '*filter\n:INPUT ACCEPT\n:FORWARD ACCEPT\n:OUTPUT ACCEPT\nCOMMIT\n' | $program-restore
    $program-restore <"$saved/$program" || return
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

restore_area() {
  saved=$2
  for_each_path "$1" restore_path
  has_files=$?
  case $1 in sshd) restart_sshd ;; keys) restore_home ;; firewall) restore_rules ;; esac && return "$has_files"
}
