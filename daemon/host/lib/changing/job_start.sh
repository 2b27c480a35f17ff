# shellcheck shell=sh disable=SC2154 # The daemon and earlier files set the variables.
# Starts $text as the job $id in the folder $jobs: in $home, under $shell and $confiner, with $input.
# $login_uid is set only for a root job, whose folder is handed to the login when the job ends.
mask=$(umask)
now=$(date +%s)
# A root job's folder stays root's while it runs: the login may read it, and cannot plant a link in it.
if [ -n "$login_uid" ]; then
  umask 022
  for job in "$jobs"/root-*; do expire "$job" 2>/dev/null; done
else
  umask 077
  for job in "$jobs"/*; do expire "$job" 2>/dev/null; done
fi
mkdir "$jobs/$id" && cd -P "$jobs/$id" || exit
# shellcheck disable=SC3067 # dash and BusyBox have -O.
[ -O . ] && [ "${PWD##*/}" = "$id" ] || exit
set -C

# The wrapper waits out a TERM, so that the job counts as running for as long as its command does.
# On a full disk it can still rename a file, and so keeps the exit code in a name.
# shellcheck disable=SC2016
wrapper='job_mask=$1 job_path=$2 job_locale=$3 job_home=$4 job_confiner=$5 job_shell=$6 job_owner=$7
trap "stopped=1" TERM; echo $$ >pid || exit; echo $$; exec >>output.log 2>&1
( umask "$job_mask"; PATH=$job_path; LC_ALL=$job_locale; [ -n "$job_locale" ] || unset LC_ALL; cd "$job_home" || exit
  exec $job_confiner $job_shell -c "eval \"\$(cat <&9)\" 9<&-" ) 9<cmd <input
code=$?
[ -n "${stopped-}" ] || { echo $code >exit_code.new && mv exit_code.new exit_code; } || mv spare unsaved.$code
[ -z "$job_owner" ] || chown -h "$job_owner" .'
if ! { printf %s "$text" >cmd && printf %s "$input" >input && echo "$now" >started &&
  printf '%s\n' "$wrapper" >wrapper && true >output.log && true >spare; }; then
  rm -f cmd input started wrapper output.log && rmdir "$PWD"
  exit 1
fi

choose_scope
# The substitution ends once the wrapper has let go of its output.
pid=$(
  # Without setsid, job control gives it a process group at least, in the shells that allow that.
  if has setsid; then detach='setsid'; else detach='nohup' && set -m 2>/dev/null; fi
  # shellcheck disable=SC2086 # $scope is several words, or none.
  $detach $scope sh ./wrapper "$mask" "$login_path" "$login_locale" "$home" "$confiner" "$shell" "$login_uid" </dev/null 2>/dev/null &
)
identify "$pid" && echo "$identity" >identity
mark started "$pid" "$now"
