. lib/jobs.sh

# Removes the job in the folder $1 if it ended more than 7 days before the time $2.
expire() {
  is_job_folder "$1" || return
  recall "$1/started"
  case $value in '' | *[!0-9]*) return ;; esac
  [ "$value" -lt $(($2 - 7 * 86400)) ] || return
  look "$1"
  [ "$state" != running ] || return
  # A job that a reboot ended wrote nothing at its end, so its days count from when that is first seen.
  if [ "$state" = lost ] && [ -z "$killed" ] && [ ! -e "$1/seen_lost" ]; then
    (set -C && : >"$1/seen_lost")
    return
  fi
  recent=$(find "$1" -type f -mtime -7) && [ -z "$recent" ] && rm -rf "$1"
}
