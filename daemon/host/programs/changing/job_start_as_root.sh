# shellcheck shell=sh
# Starts a job as root, in a folder that the login has made.
. lib/prelude.sh
. lib/process_groups.sh
. lib/jobs.sh
. lib/changing/job_expiry.sh
. lib/changing/job_scope.sh
. lib/changing/job_start.sh
