# shellcheck shell=sh
# $1 is each probe's deadline in seconds; $2 and $3 are how many journal errors and syslog lines to read.

read_syslog() {
  for file in /var/log/syslog /var/log/messages; do
    [ -f "$file" ] && echo "$file" && exec tail -n "$1" "$file"
  done
  absent 'this host has no journal, /var/log/syslog or /var/log/messages; give its log to ssh_log_search'
}

read_cpu() {
  grep '^cpu' /proc/stat || exit
  sleep 0.2 2>/dev/null || sleep 1
  grep '^cpu ' /proc/stat
}

probe_containers "$1"
probe journal "$1" read_newest_entries --priority=3 --since=-24h --lines="$2"
probe services "$1" read_services
probe sockets "$1" read_sockets
probe_filesystems "$1"
probe system "$1" read_system
probe memory "$1" cat /proc/meminfo
probe syslog "$1" read_syslog "$3"
wait
# Alone, or it would measure the other probes.
probe cpu "$1" read_cpu
wait
