# Starts a job, and removes the expired ones.
# input id: the job's
# input text: its command
# input input: what it reads
# input home: where it starts
# input shell: the words that start its shell
# input confiner: the words that keep it from gaining privileges, or nothing
# input after: a program that runs once the command has ended, or nothing
# input root_place: for a root job, the folder for jobs, which the login has made
. lib/prelude.sh
. lib/changing/job_place.sh
. lib/changing/job_expiry.sh
. lib/changing/job_scope.sh

mask=$(umask)
now=$(date +%s)
if [ -n "$root_place" ]; then
  # A root job's folder stays root's while it runs: the login may read it, and cannot plant a link in it.
  umask 022
  jobs=$root_place prefix=root- later_owner=$uid
else
  choose_place || exit
  prefix='' later_owner=''
fi
for job in "$jobs/$prefix"*; do expire "$job" "$now" 2>/dev/null; done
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
[ ! -s after ] || sh ./after >/dev/null 2>&1
[ -n "${stopped-}" ] || { echo $code >exit_code.new && mv exit_code.new exit_code; } || mv spare unsaved.$code
[ -z "$job_owner" ] || chown -h "$job_owner" .'
if ! { printf %s "$text" >cmd && printf %s "$input" >input && printf %s "$after" >after && echo "$now" >started &&
  printf '%s\n' "$wrapper" >wrapper && true >output.log && true >spare; }; then
  rm -f cmd input after started wrapper output.log && rmdir "$PWD"
  exit 1
fi

choose_scope "$uid"
# The substitution ends once the wrapper has let go of its output.
pid=$(
  # Without setsid, job control gives it a process group at least, in the shells that allow that.
  if has setsid; then detach='setsid'; else detach='nohup' && set -m 2>/dev/null; fi
  # shellcheck disable=SC2086 # $scope is several words, or none.
  $detach $scope sh ./wrapper "$mask" "$login_path" "$login_locale" "$home" "$confiner" "$shell" "$later_owner" </dev/null 2>/dev/null &
)
identify "$pid" && echo "$identity" >identity
mark started "$pid" "$now"
