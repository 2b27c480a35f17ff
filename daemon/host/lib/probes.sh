# Runs probes side by side, each under its own deadline, with no files and no `timeout`.
# A script starts them with `probe`, and ends with `wait`.
#
# Each line is "NAME KIND TEXT", short enough to be one atomic write, so probes never mix:
#   o, e  a line of its stdout, of its stderr     x  its exit status
#   n     how many lines its stdout had           t  it was killed after this many seconds
has awk || { echo 'this host has no awk, which the probes need' >&2 && exit 1; }
mark probes

# tag NAME KIND
tag() {
  awk -v name="$1" -v kind="$2" '
    NR <= 20000 { printf "%s", name " " kind " " substr($0, 1, 950) "\n"; fflush() }
    END { if (kind == "o") print name " n " NR }'
}

# capture NAME COMMAND...
# The command holds no descriptor of the call's, so even one that survives a kill cannot write into the next.
capture() {
  name=$1
  shift
  {
    {
      said=$(exec 2>&1 >&3 3>&- 4>&- && "$@")
      echo "$name x $?" >&4
      [ -z "$said" ] || printf '%s\n' "$said" | tag "$name" e >&4
    } 3>&1 | tag "$name" o
  } 4>&1
}

children_of() {
  if [ -r /proc/self/status ]; then
    grep -ls "^PPid:[[:space:]]*$1\$" /proc/[0-9]*/status | cut -d / -f 3
  else
    pgrep -P "$1"
  fi
}

# Probes share the warm shell's process group, so they are found by descent. A stopped one cannot fork.
kill_tree() {
  kill -STOP "$1"
  for child in $(children_of "$1"); do kill_tree "$child"; done
  kill -KILL "$1"
}

# supervise NAME SECONDS COMMAND...
supervise() {
  name=$1 seconds=$2
  shift 2
  sleep "$seconds" &
  timer=$!
  { capture "$name" "$@"; kill -KILL "$timer"; } &
  worker=$!
  if wait "$timer"; then
    kill_tree "$worker"
    echo "$name t $seconds"
  fi
  wait
}

# probe NAME SECONDS COMMAND...
probe() {
  if has "$3"; then
    supervise "$@" 2>/dev/null &
  else
    printf '%s e %s is not installed\n%s n 0\n%s x 127\n' "$1" "$3" "$1" "$1"
  fi
}

# Ends a probe whose subject this host does not have.
absent() { echo "$1" >&2 && exit 127; }

has_systemd() { [ -d /run/systemd/system ] && has systemctl; }
