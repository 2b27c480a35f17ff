# shellcheck shell=sh
# Starts a job as the login.
. lib/prelude.sh
. lib/process_groups.sh
. lib/jobs.sh
. lib/changing/job_place.sh
. lib/changing/job_expiry.sh
. lib/changing/job_scope.sh
. lib/changing/job_start.sh
