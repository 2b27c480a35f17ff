# Saves the settings that a running firewalld has in memory, and brings them to a wanted state. A reload
# would not do: it drops all that was set without --permanent.
. lib/changing/guard/records.sh
. lib/changing/guard/tables.sh
. lib/guard/firewalld.awk

# Writes a sorted line for each setting to the file $1, which is empty if firewalld does not run.
save_firewalld() {
  true >"$1"
  is_active firewalld || return 0
  # Each of these takes a good part of a second.
  firewall-cmd --list-all-zones | awk -v kind=zone "$firewalld_awk" >"$1.zones" &
  firewall-cmd --list-all-policies 2>/dev/null | awk -v kind=policy "$firewalld_awk" >"$1.policies" &
  firewall-cmd --direct --get-all-rules | sed "/./!d; s/^/--direct${tab}rule /" >"$1.rules" &
  firewall-cmd --get-default-zone | sed "s/^/default$tab/" >"$1.default" &
  firewall-cmd --query-panic | sed "s/^/panic$tab/" >"$1.panic" &
  for ipset in $(firewall-cmd --get-ipsets); do
    firewall-cmd --ipset="$ipset" --get-entries | sed "/./!d; s/^/--ipset=$ipset${tab}entry=/"
  done >"$1.entries"
  wait
  [ -s "$1.zones" ] || { echo 'firewalld does not answer' && return 1; }
  sort -u "$1".* >"$1"
}

# $1 is add or remove. The settings are the lines of the file $2 that $3 lacks.
set_in_firewalld() {
  comm -23 "$2" "$3" | while IFS=$tab read -r place setting; do
    # Only its files can set these.
    case ${setting%%=*} in target | *priority) continue ;; esac
    case "$1 $place $setting" in
    'add panic no') firewall-cmd -q --panic-off ;;
    *' --direct '*) printf '%s\n' "--$1-$setting" | xargs firewall-cmd -q --direct ;;
    *' --'*) firewall-cmd -q "$place" "--$1-$setting" ;;
    esac
  done
}

firewalld_rules() { for file in "$1"/nft.*.firewalld*; do steady_part "$file"; done | grep -v ' {$' | sort -u; }

# Succeeds if firewalld then has the wanted settings, and the kernel the rules that follow from them.
converge_firewalld() {
  actual=$box/actual/firewalld
  if ! is_same_text "$box/wanted/firewalld" "$actual"; then
    set_in_firewalld remove "$actual" "$box/wanted/firewalld"
    set_in_firewalld add "$box/wanted/firewalld" "$actual"
    save_firewalld "$actual" && is_same_text "$box/wanted/firewalld" "$actual" || return
  fi
  save_tables "$box/actual/tables"
  [ "$(firewalld_rules "$box/wanted/tables")" = "$(firewalld_rules "$box/actual/tables")" ]
}

# systemd calls it started before it has loaded any rule. 251 means that loading has failed.
is_firewalld_starting() {
  is_active firewalld || return
  firewall-cmd -q --state 2>/dev/null
  case $? in 0 | 251) false ;; *) true ;; esac
}

# Waits for its start, and saves the settings that it then has.
look_at_firewalld() {
  tries=0
  while is_firewalld_starting && [ $((tries += 1)) -le 20 ]; do sleep 1; done
  save_firewalld "$box/actual/firewalld"
}

revert_firewalld() {
  [ -s "$box/wanted/firewalld" ] || return 0
  if [ -s "$box/now/firewalld" ]; then cp "$box/now/firewalld" "$box/actual"; else look_at_firewalld; fi
  if ! converge_firewalld; then
    # A reload fails once its table has been flushed away.
    revert_untested firewalld
    systemctl restart firewalld
    { look_at_firewalld && converge_firewalld; } || { report differs "firewalld's running settings" && return; }
  elif is_same_text "$box/wanted/firewalld" "$box/now/firewalld"; then
    return
  fi
  report restored "firewalld's running settings"
}
