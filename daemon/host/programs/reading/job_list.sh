# Describes each job.
. lib/prelude.sh
. lib/jobs.sh

# It fails, so that the next place is looked at too.
describe_all() {
  is_own_place "$1" || return
  for job in "$1"/*; do
    if is_job_folder "$job"; then describe "$job"; fi
  done
  return 1
}
each_place describe_all || true
