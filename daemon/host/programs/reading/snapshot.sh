# Measures how the host is doing.
# input deadline: the seconds that each probe has
# input journal_errors: how many errors are read from the journal
# input syslog_lines: how many lines are read from a syslog file
. lib/prelude.sh
. lib/probes.sh
. lib/health.sh
. lib/units.sh

read_syslog() {
  for file in /var/log/syslog /var/log/messages; do
    if [ -f "$file" ]; then
      echo "$file"
      exec tail -n "$syslog_lines" "$file"
    fi
  done
  absent 'this host has no journal, /var/log/syslog or /var/log/messages; give its log to ssh_log_search'
}

read_cpu() {
  grep '^cpu' /proc/stat || exit
  sleep 0.1 2>/dev/null || sleep 1
  grep '^cpu ' /proc/stat
}

probe_containers "$deadline"
probe journal "$deadline" read_newest_entries --priority=3 --since=-24h --lines="$journal_errors"
probe_services "$deadline"
probe sockets "$deadline" read_sockets
probe_filesystems "$deadline"
probe system "$deadline" read_system
probe memory "$deadline" cat /proc/meminfo
probe syslog "$deadline" read_syslog
wait
# Alone, or it would measure the other probes.
probe cpu "$deadline" read_cpu
wait
