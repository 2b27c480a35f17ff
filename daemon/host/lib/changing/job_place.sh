# shellcheck shell=sh
# Sets $jobs to the first place for jobs that can be written, or exits. This runs as the login, so
# that a first job under root does not take the folder over.
can_hold_jobs() {
  jobs=$1
  # Only a write shows that a disk is full.
  mkdir -p "$jobs" && is_own_place "$jobs" && echo >"$jobs/.test" && true >"$jobs/.test"
}
mask=$(umask)
umask 077
each_place can_hold_jobs || exit
umask "$mask"
mark place
printf %s "$jobs"
