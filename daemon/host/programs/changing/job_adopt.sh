# Makes the folder of a job for a command that already runs.
# input id: the job's
# input text: the command
# input shell_pid: the shell in which it runs
# input seconds: how long it has run
. lib/prelude.sh
. lib/changing/job_place.sh

choose_place || exit
mkdir "$jobs/$id" && cd "$jobs/$id" && printf %s "$text" >cmd && true >output.log || exit
echo $(($(date +%s) - seconds)) >started && echo "$shell_pid" >pid || exit
identify "$shell_pid" && echo "$identity" >identity
mark place && printf %s "$PWD"
