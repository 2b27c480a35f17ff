# shellcheck shell=sh
# Describes each job.
. lib/prelude.sh
. lib/process_groups.sh
. lib/jobs.sh

describe_all() {
  is_own_place "$1" || return
  for job in "$1"/*; do
    if is_job_folder "$job"; then
      look "$job"
      describe
    fi
  done
  return 1
}
each_place describe_all || true
