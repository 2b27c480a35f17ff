# What a job's folder and the process table say. It needs no root, not even for a root job.
# input home_jobs: the folder for jobs in the login's home
# input uid: the login's
. lib/process_groups.sh

# Runs a command with each folder that may hold jobs as its last argument, until it succeeds. The last
# two are for a home that cannot be written.
each_place() { "$@" "$home_jobs" || "$@" "/var/tmp/ssh-mcp-$uid" || "$@" "/tmp/ssh-mcp-$uid"; }

# In a shared folder, anybody could have taken the name.
is_own_place() {
  [ -d "$1" ] || return
  [ "$1" = "$home_jobs" ] || [ -n "$(find "$1" -prune -type d -user "$uid")" ]
}

# Sets $job to the folder of the job with the id $1.
locate() { each_place holds_job "$1" || job=$home_jobs/$1; }
holds_job() { job=$2/$1 && [ -d "$job" ] && is_own_place "$2"; }

# Sets $identity to what tells the process $1 from any that gets its number later, or fails.
identify() {
  identity=
  { read -r line <"/proc/$1/stat"; } 2>/dev/null || return
  # shellcheck disable=SC2086 # The fields after the name; the first is its state, the twentieth its start.
  set -- ${line##*) }
  { read -r boot </proc/sys/kernel/random/boot_id; } 2>/dev/null
  identity="${boot-} ${20}"
  [ "$1" != Z ]
}

# Sets $value to the first line of the file $1, or to nothing.
recall() {
  value=
  [ -f "$1" ] && read -r value <"$1"
}

# Succeeds if the job in the folder $1, whose pid is $2, still has a process.
is_alive() {
  recall "$1/identity"
  if identify "$2"; then
    [ -z "$value" ] || [ "$value" = "$identity" ]
  elif [ -s "$1/killed" ] && find_groups "$2" && [ -n "$groups" ]; then
    # Part of it outlived the signal.
    true
  elif [ -z "$identity" ]; then
    # /proc is missing, or hides other users' processes.
    case $(kill -0 "$2" 2>&1) in '' | *permitted*) true ;; *) false ;; esac
  else
    false
  fi
}

# Sets $state, $pid, $code, $killed and $trouble for the folder $1.
look() {
  recall "$1/killed"; killed=$value
  recall "$1/pid"; pid=$value
  case $pid in '' | 0* | 1 | *[!0-9]*) pid= ;; esac
  # In this order, a job that ends meanwhile is never taken for lost.
  if [ -n "$pid" ] && [ ! -s "$1/exit_code" ] && is_alive "$1" "$pid"; then state=running; else state=lost; fi
  recall "$1/exit_code"; code=$value
  trouble=
  if [ "$state" = lost ] && [ -z "$code" ]; then
    for unsaved in "$1"/unsaved.*; do
      if [ -f "$unsaved" ]; then code=${unsaved##*.} trouble=unsaved; fi
    done
  fi
  [ -z "$code" ] || state=finished
  [ -d "$1" ] || state=missing
}

# Prints a section about the job in the folder $1.
describe() {
  look "$1"
  if [ "$state" = lost ] && [ -z "$killed" ]; then
    case $(df -Pk "$1" 2>/dev/null) in *' 100% '*) trouble=full ;; esac
  fi
  recall "$1/started"; started=$value
  mark job "${1##*/}" "$state" "${code:--}" "${pid:--}" "${started:--}" "${killed:--}" "${trouble:--}"
  recall "$1/cmd"
  printf %.400s "$value"
}

is_job_folder() {
  case ${1##*/} in *[!A-Za-z0-9-]*) return 1 ;; esac
  [ -d "$1" ] && [ ! -L "$1" ]
}
