# Says what a delete, an overwrite or a stop would hit. The list holds the paths, pids or names, which
# are only ever data.
# input kind: one of the cases at the end
# input pattern: a glob, or what pgrep looks for
# input options: our own options for pgrep or systemctl
# input engine: the program that runs containers
# record path: what is overwritten
# record follows_link: whether that is where a link leads, and not the link
# record loses_tree: whether a directory there is replaced
. lib/prelude.sh

complain_if_closed() {
  # shellcheck disable=SC2010 # It is the complaint that is searched.
  ls -d "$1" 2>&1 | grep -i denied >&2
}

# $2 is true if a link stands for what it leads to.
describe_path() {
  if [ ! -e "$1" ] && [ ! -L "$1" ]; then
    mark missing
    complain_if_closed "$1"
  elif [ -L "$1" ] && [ "$2" = false ]; then
    mark link
  elif [ -d "$1" ]; then
    mark tree "$(find "$1/" ! -type d | wc -l)" "$(du -sk "$1/" | cut -f1)"
  else
    mark file "$(stat -L -c %s "$1" 2>/dev/null)"
  fi
  printf '%s\0' "$1"
  readlink -f "$1" 2>/dev/null
}

# What is not there is not overwritten, and a file that is put into a directory has a record of its own.
describe_overwritten() {
  if [ "$follows_link" = false ] && [ -L "$path" ]; then
    describe_path "$path" false
  elif [ ! -e "$path" ]; then
    complain_if_closed "$path"
  elif [ ! -d "$path" ] || [ "$loses_tree" = true ]; then
    describe_path "$path" true
  fi
}

describe_processes() {
  for pid; do
    case $pid in *[!0-9]* | '') echo "$pid: not a single process" && continue ;; esac
    ps -o pid=,user=,etime=,args= -p "$pid" 2>/dev/null ||
      { [ -d "/proc/$pid" ] && printf '%s %s\n' "$pid" "$(tr '\0' ' ' <"/proc/$pid/cmdline")"; } ||
      echo "$pid: no such process"
  done
}

case $kind in
delete) for path; do describe_path "$path" false; done ;;
overwrite) for_each_record describe_overwritten ;;
glob)
  IFS=
  # shellcheck disable=SC2086 # With IFS empty this matches the pattern, and evaluates nothing.
  set -- $pattern
  unset IFS
  for path; do describe_path "$path" false; done
  ;;
pids) mark text && describe_processes "$@" ;;
pattern)
  mark text
  # shellcheck disable=SC2046,SC2086 # Our own options, and a list of numbers.
  if has pgrep; then describe_processes $(pgrep $options -- "$pattern"); else echo 'not checked: this host has no pgrep'; fi
  ;;
units)
  mark text
  systemctl "$options" status --no-pager --lines=0 -- "$@" 2>&1 | grep -E '^[^ ]|Active:|Main PID:'
  ;;
containers)
  mark text
  "$engine" inspect --type container --format '{{.Name}}  {{.Config.Image}}  {{.State.Status}}' -- "$@"
  ;;
esac
