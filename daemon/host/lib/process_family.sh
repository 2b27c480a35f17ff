# Finding the processes that a command started, even those that have left its session.

# Prints "pid parent group session name" for each live process. Only Linux tells the session.
list_processes() {
  if [ -r /proc/self/stat ]; then
    cat /proc/[0-9]*/stat 2>/dev/null | awk '/^[0-9]+ [(].*[)] [^Z] [0-9]+ [0-9]+ [0-9]+ / {
      pid = $1; name = $0
      sub(/^[^(]*[(]/, "", name); sub(/[)] [^)]*$/, "", name); gsub(/[^A-Za-z0-9._-]/, "_", name)
      sub(/^.*[)] /, ""); print pid, $2, $3, $4, name }'
  else
    ps -A -o pid= -o ppid= -o pgid= -o stat= -o ucomm= | awk '$4 !~ /^Z/ { print $1, $2, $3, "-", $5 }'
  fi
}

# Prints the same for the given pids, the groups and sessions that they lead, and all descendants.
family() {
  list_processes | awk -v pids="$*" '
    BEGIN { count = split(pids, list, " "); for (i = 1; i <= count; i++) given[list[i]] = 1 }
    { row[$1] = $0; parent[$1] = $2; if (($1 in given) || ($3 in given) || ($4 in given)) member[$1] = 1 }
    END {
      do {
        grew = 0
        for (pid in row) if (!(pid in member) && (parent[pid] in member)) { member[pid] = 1; grew = 1 }
      } while (grew)
      for (pid in member) print row[pid]
    }'
}

# $1 is an earlier output of `family`. Prints a line for each process of that family that lives on.
name_survivors() {
  # shellcheck disable=SC2046 # Each pid is one word.
  family $(echo "$1" | awk '{ print $1 }') | sort -n | awk '{ print "survivor " $5 " (pid " $1 ")" }'
}
