# Makes the folder for jobs as the login, so that root does not come to own it.
. lib/prelude.sh
. lib/changing/job_place.sh

choose_place && mark place && printf %s "$jobs"
