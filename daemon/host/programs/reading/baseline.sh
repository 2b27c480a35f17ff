# Audits the sections that the list names.
# input quick: the seconds that a quick probe has
# input slow: the seconds that a slow probe has
. lib/prelude.sh
. lib/probes.sh
. lib/health.sh
. lib/units.sh

# -T needs the host keys. -G, since OpenSSH 9.3, needs only the configuration.
read_sshd() {
  has sshd || absent "OpenSSH's sshd is not installed, and no other server's settings are read"
  # With Match blocks sshd insists on a connection to judge, so it gets one that none should name.
  set -- -T -C user=-,host=stranger.invalid,addr=192.0.2.1,laddr=192.0.2.2,lport=1
  sshd "$@" || sshd -G "$@" 2>/dev/null
}

read_ssh_socket() {
  has_systemd || absent 'no systemd'
  systemctl show --property=ActiveState,Listen ssh.socket sshd.socket
}

read_firewalld() {
  has firewall-cmd || absent 'firewalld is not installed'
  firewall-cmd --state && firewall-cmd --list-all && firewall-cmd --list-all-zones
}

read_nftables() {
  has nft && exec nft list ruleset
  # Without nft, only an iptables that is built on nftables shows such rules.
  case $(iptables --version 2>/dev/null) in *nf_tables*) absent 'nft is not installed' ;; esac
  iptables-nft-save 2>/dev/null | grep -q -e '^-A' -e '^:INPUT DROP' || absent 'nft is not installed'
  echo 'iptables-nft has rules, and nft is not installed to list them' >&2
  exit 1
}

# Each reads the index that the host already has. The first line names the manager.
read_updates() {
  if has apt && has dpkg; then
    echo apt
    set -- /var/lib/apt/lists/*_Packages*
    [ -e "$1" ] || absent 'apt has no package index; run apt-get update first'
    [ -z "$(find /var/lib/apt/lists -maxdepth 0 -mtime +6)" ] || echo stale
    apt -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= list --upgradable
  elif has dnf; then
    echo dnf && dnf --cacheonly --quiet check-update
  elif has yum; then
    echo yum && yum --cacheonly --quiet check-update
  elif has apk; then
    echo apk && apk --no-network version -l '<'
  else
    absent 'none of apt, dnf, yum and apk is installed'
  fi
}

read_reboot() {
  running=$(uname -r)
  if [ -e /var/run/reboot-required ]; then
    echo yes
  elif has needs-restarting; then
    needs-restarting -r
  elif has apt && has dpkg; then
    # Plain Debian does not write that file for a new kernel.
    for kernel in /boot/vmlinuz-*-"${running##*-}"; do
      [ -e "$kernel" ] && dpkg --compare-versions "${kernel#*-}" gt "$running" && echo yes && return
    done
    echo no
  elif has apk && [ -n "$(ls /lib/modules)" ]; then
    # apk removes the old kernel's modules when it installs a new one.
    if [ -d "/lib/modules/$running" ]; then echo no; else echo yes; fi
  else
    absent 'nothing on this host records it; with dnf, install needs-restarting'
  fi
}

case " $* " in *' net '* | *' ssh '*) probe sockets "$quick" read_sockets ;; esac
case " $* " in *' net '* | *' firewall '*) probe interfaces "$quick" ip -o addr ;; esac
for section; do
  case $section in
  system) probe system "$quick" read_system ;;
  disk) probe_filesystems "$quick" ;;
  mem) probe memory "$quick" cat /proc/meminfo ;;
  ssh)
    probe sshd "$quick" read_sshd
    probe ssh.socket "$quick" read_ssh_socket
    ;;
  services) probe_services "$quick" ;;
  docker)
    probe_containers "$quick"
    probe docker-df "$slow" docker system df
    ;;
  firewall)
    probe ufw "$quick" ufw status verbose
    probe firewalld "$quick" read_firewalld
    probe nftables "$quick" read_nftables
    probe iptables "$quick" iptables -S
    # Unlike iptables-legacy -S, this loads no module and creates no table.
    probe iptables-legacy "$quick" iptables-legacy-save
    probe docker-nat "$quick" iptables -t nat -S DOCKER
    ;;
  updates)
    probe updates "$slow" read_updates
    probe reboot "$slow" read_reboot
    ;;
  esac
done
wait
