# Probes that more than one tool runs. A `probe_` function takes their deadline.

read_system() {
  echo "hostname=$(uname -n)"
  echo "kernel=$(uname -sr)"
  echo "date_utc=$(date -u +%Y-%m-%dT%H:%M:%SZ)"
  read -r line </proc/uptime && echo "uptime=$line"
  read -r line </proc/loadavg && echo "load=$line"
  grep -hs -e '^PRETTY_NAME=' -e '^Tcp:' /etc/os-release /usr/lib/os-release /proc/net/snmp
  true
}

read_df() {
  case $(df -PkT / 2>&1) in
  Filesystem*Type*) df -PkT ;;
  *) df -Pk ;;
  esac
}

# Prints "FILE SOURCE MOUNT TYPE ro|rw". The other options may hold passwords.
read_mounts() {
  set -- /proc/mounts
  [ ! -r /etc/fstab ] || set -- "$@" /etc/fstab
  awk '$1 !~ /^#/ && NF > 3 { print FILENAME, $1, $2, $3, (("," $4 ",") ~ /,ro,/ ? "ro" : "rw") }' "$@"
}

probe_filesystems() {
  probe mounts "$1" read_mounts
  probe df "$1" read_df
  probe inodes "$1" df -Pi
}

read_sockets() {
  if has ss; then
    ss -tulnp
  elif has netstat; then
    netstat -tulnp 2>/dev/null || netstat -tuln
  else
    absent 'neither ss nor netstat is installed; the iproute2 package has ss'
  fi
}

# Prints the host's time, and then "/NAME RESTARTS STARTED" for each container that runs.
read_container_restarts() {
  ids=$(docker ps --quiet) || exit
  date +Now=%s
  # shellcheck disable=SC2086 # Each id is one word.
  [ -z "$ids" ] || docker inspect --type container --format '{{.Name}} {{.RestartCount}} {{.State.StartedAt}}' $ids
}

probe_containers() {
  ! has docker || probe docker-restarts "$1" read_container_restarts
  probe docker "$1" docker ps --all --format '{{.ID}}\t{{.Image}}\t{{.Status}}\t{{.Names}}'
}

# Given both --since and --lines, journalctl shows the first entries, unless it reads backwards.
read_newest_entries() {
  has journalctl || absent 'journalctl is not installed'
  entries=$(journalctl --no-pager --output=short-iso --reverse "$@") || exit
  printf '%s\n' "$entries" |
    awk '/^[^ ]/ { n++ } { entry[n] = entry[n] $0 "\n" } END { for (; n > 0; n--) printf "%s", entry[n] }'
}
