# shellcheck shell=sh disable=SC2154 # groups.sh sets $groups.
# What a job's folder and the process table say. It needs no root, not even for a root job.

# Runs the command $1 for each folder that may hold jobs, until it succeeds. The last two are for a
# home that cannot be written. The daemon sets $home_jobs, and $uid to the login's.
each_place() { "$1" "$home_jobs" || "$1" "/var/tmp/ssh-mcp-$uid" || "$1" "/tmp/ssh-mcp-$uid"; }

# In a shared folder, anybody could have taken the name.
is_own_place() {
  [ -d "$1" ] || return
  [ "$1" = "$home_jobs" ] || [ -n "$(find "$1" -prune -type d -user "$uid")" ]
}

# Sets $job to the folder of the job $id.
locate() { each_place holds_job || job=$home_jobs/$id; }
holds_job() { job=$1/$id && [ -d "$job" ] && is_own_place "$1"; }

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

# Sets $value to the first line of a file in the job's folder.
recall() {
  value=
  [ -f "$folder/$1" ] && read -r value <"$folder/$1"
}

is_alive() {
  recall identity
  if identify "$pid"; then
    [ -z "$value" ] || [ "$value" = "$identity" ]
  elif [ -n "$killed" ] && find_groups "$pid" && [ -n "$groups" ]; then
    # Part of it outlived the signal.
    true
  elif [ -z "$identity" ]; then
    # /proc is missing, or hides other users' processes.
    case $(kill -0 "$pid" 2>&1) in '' | *permitted*) true ;; *) false ;; esac
  else
    false
  fi
}

# Sets $state, $pid, $code, $started, $killed and $trouble for the folder $1.
look() {
  folder=$1
  recall started; started=$value
  recall killed; killed=$value
  recall pid; pid=$value
  case $pid in '' | 0* | 1 | *[!0-9]*) pid= ;; esac
  # In this order, a job that ends meanwhile is never taken for lost.
  if [ -n "$pid" ] && [ ! -s "$folder/exit_code" ] && is_alive; then state=running; else state=lost; fi
  recall exit_code; code=$value
  trouble=
  if [ "$state" = lost ] && [ -z "$code" ]; then
    for unsaved in "$folder"/unsaved.*; do
      [ ! -f "$unsaved" ] || { code=${unsaved##*.} && trouble=unsaved; }
    done
  fi
  [ -z "$code" ] || state=finished
  [ -d "$folder" ] || state=missing
}

describe() {
  if [ "$state" = lost ] && [ -z "$killed" ]; then
    case $(df -Pk "$folder" 2>/dev/null) in *' 100% '*) trouble=full ;; esac
  fi
  mark job "${folder##*/}" "$state" "${code:--}" "${pid:--}" "${started:--}" "${killed:--}" "${trouble:--}"
  recall cmd
  printf %.400s "$value"
}

is_job_folder() {
  case ${1##*/} in *[!A-Za-z0-9-]*) return 1 ;; esac
  [ -d "$1" ] && [ ! -L "$1" ]
}
