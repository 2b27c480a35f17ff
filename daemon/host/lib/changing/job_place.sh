. lib/jobs.sh

can_hold_jobs() {
  jobs=$1
  # Only a write shows that a disk is full.
  mkdir -p "$jobs" && is_own_place "$jobs" && echo >"$jobs/.test" && true >"$jobs/.test"
}

# Sets $jobs to the first place for jobs that can be written. All that is made from here on is private.
choose_place() { umask 077 && each_place can_hold_jobs; }
