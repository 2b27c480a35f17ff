# Saves what runs, as opposed to what is in files, and takes a call's changes to it back.
#
# `before`, `after` and `now` in the guard's directory hold that state at those times. `wanted` is `now`
# without the call's change, and `actual` what the revert has made of it.
. lib/guard/base.sh
. lib/changing/guard/firewalld.sh

firewalls='nftables iptables ufw firewalld'

guards() { [ -d "$box/areas/$1" ]; }
guards_firewall() { guards nftables || guards iptables || guards ufw || guards firewalld; }

active_units() {
  has_systemd || return 0
  systemctl list-units --plain --no-legend --state=active,reloading "$@" | awk '{ print $1 }' | sort
}

sshd_units() { active_units ssh.service sshd.service dropbear.service ssh.socket sshd.socket dropbear.socket; }
firewall_units() { active_units nftables.service iptables.service ip6tables.service netfilter-persistent.service ufw.service firewalld.service; }

# Prints what differs once sshd has been stopped or has read its files again, or nothing if no trace shows that.
sshd_traces() {
  [ -n "$(sshd_loaded_at)" ] || return 0
  sshd_loaded_at
  kill -0 "$(cat /var/run/sshd.pid)" 2>/dev/null || echo gone
  for unit in $(sshd_units); do systemctl show -p Id,InvocationID,Listen,IPAddressDeny,FreezerState "$unit"; done
}

is_starting() {
  has_systemd || return
  [ -z "$(systemctl list-jobs --no-legend 'ssh*' 'dropbear*' '*tables.service' 'netfilter*' 'ufw*' 'firewalld*')" ] || return 0
  guards_firewall && is_firewalld_starting
}

# A command may end before what it started is in force. A login in that gap would prove nothing.
let_settle() {
  settle_by=$(($(date +%s) + 60))
  while is_starting && [ "$(date +%s)" -lt "$settle_by" ]; do pause; done
}

save_running() {
  mkdir -p "$1" || return
  if guards sshd; then sshd_units >"$1/sshd_units" && sshd_traces >"$1/sshd_traces" || return; fi
  guards_firewall || return 0
  firewall_units >"$1/firewall_units" && save_tables "$1/tables" && save_firewalld "$1/firewalld"
}

# Writes the wanted state of the file $1, which is a path below those directories.
work_out() {
  set -- "$box/before/$1" "$box/after/$1" "$box/now/$1" "$box/wanted/$1"
  if is_same_text "$1" "$2"; then
    content_of "$3"
  elif is_same_text "$2" "$3"; then
    content_of "$1"
  else
    awk "$merge_awk" "$1" "$2" "$3" || content_of "$1"
  fi >"$4"
}

# This comes before anything is put back, since stopping one firewall may flush the tables of all.
work_out_wanted() {
  mkdir -p "$box/wanted/tables" "$box/actual"
  save_running "$box/now"
  for name in sshd_units firewall_units firewalld; do
    work_out "$name" && sort -u -o "$box/wanted/$name" "$box/wanted/$name"
  done
  guards_firewall || return 0
  for file in "$box"/before/tables/*.* "$box"/now/tables/*.*; do
    [ ! -f "$file" ] || work_out "tables/${file##*/}"
  done
  cp -R "$box/now/tables" "$box/rejected/firewall"
}

# Reports on the units of the list $1, whose state is on the input.
check_units() {
  cat >"$box/actual/$1"
  comm -3 "$box/wanted/$1" "$box/actual/$1" | while read -r unit; do report differs "the state of $unit"; done
  comm -23 "$box/actual/$1" "$box/now/$1" | while read -r unit; do report started "$unit"; done
  comm -13 "$box/actual/$1" "$box/now/$1" | while read -r unit; do report stopped "$unit"; done
}

# Unless it has read nothing since the guard was armed, so that a restart could only do harm.
must_restart_sshd() { [ ! -s "$box/before/sshd_traces" ] || ! is_same_text "$box/before/sshd_traces" "$box/now/sshd_traces"; }

# shellcheck disable=SC2046 # Names of units.
restart_sshd() {
  if [ ! -s "$box/wanted/sshd_units" ]; then
    service ssh restart || service sshd restart || rc-service sshd restart || kill -HUP "$(cat /var/run/sshd.pid)" || report differs 'the running sshd'
    return
  fi
  systemctl reset-failed $(cat "$box/wanted/sshd_units") 2>/dev/null
  systemctl thaw $(grep service "$box/wanted/sshd_units") 2>/dev/null
  # A socket cannot start while its service runs, nor a service while a socket has its port.
  if grep -q socket "$box/wanted/sshd_units" "$box/now/sshd_units"; then systemctl stop $(sshd_units) 2>/dev/null; fi
  for unit in $(grep socket "$box/wanted/sshd_units") $(grep service "$box/wanted/sshd_units"); do
    systemctl restart "$unit"
  done
  sshd_units | check_units sshd_units
}

revert_firewall() {
  for unit in $(comm -13 "$box/wanted/firewall_units" "$box/now/firewall_units"); do systemctl stop "$unit"; done
  for unit in $(firewall_units | comm -23 "$box/wanted/firewall_units" -); do
    # Its start would load them, and they would pass for tested.
    for area in $firewalls; do [ "$(unit_of "$area")" != "$unit" ] || revert_untested "$area"; done
    systemctl reset-failed "$unit" 2>/dev/null
    systemctl start "$unit"
  done
  revert_firewalld
  revert_tables
  firewall_units | check_units firewall_units
}
