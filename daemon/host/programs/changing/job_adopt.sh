# shellcheck shell=sh disable=SC2154 # The daemon and earlier files set the variables.
# Makes the folder of the job $id for $text, which already runs in the shell $pid.
. lib/prelude.sh
. lib/jobs.sh
. lib/changing/job_place.sh

umask 077
mkdir "$jobs/$id" && cd "$jobs/$id" && printf %s "$text" >cmd && true >output.log || exit
echo $(($(date +%s) - seconds)) >started && echo "$pid" >pid || exit
identify "$pid" && echo "$identity" >identity
mark adopted && printf %s "$PWD"
