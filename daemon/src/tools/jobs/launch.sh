# shellcheck shell=sh disable=SC2154 # library.sh and look.sh set the rest.
jobs=$1 id=$2 home=$3 shell=$4 login=$5 text=$6 input=$7 confiner=$8
mask=$(umask)
now=$(date +%s)
# A root job's folder stays root's while it runs: the login may read it, and cannot plant a link in it.
if [ -n "$login" ]; then
  umask 022
  for job in "$jobs"/root-*; do [ -L "$job" ] || { look "$job" && expire $((now - 7 * 86400)); }; done
else
  umask 077
  mkdir -p "$jobs" || exit
fi
mkdir "$jobs/$id" && cd -P "$jobs/$id" || exit
# shellcheck disable=SC3067 # dash and BusyBox have -O.
[ -O . ] && [ "${PWD##*/}" = "$id" ] || exit
set -C
printf %s "$text" >cmd && printf %s "$input" >input && echo "$now" >started && : >output.log || exit

# The wrapper waits out a TERM, so that the job counts as running for as long as its command does.
# shellcheck disable=SC2016
wrapper='trap "stopped=1" TERM; echo $$ >pid; echo $$; exec >>output.log 2>&1
( umask "$1"; PATH=$2; LC_ALL=$3; [ -n "$3" ] || unset LC_ALL; cd "$4" || exit
  exec $5 $6 -c "eval \"\$(cat <&9)\" 9<&-" ) 9<cmd <input
code=$?
[ -n "${stopped-}" ] || { echo $code >exit_code.new && mv exit_code.new exit_code; }
[ -z "$7" ] || chown -h "$7" .'
if has setsid; then detach='setsid'; else detach='nohup'; fi
# The substitution ends once the wrapper has let go of its output.
pid=$($detach sh -c "$wrapper" ssh-mcp-job "$mask" "$login_path" "$login_locale" "$home" "$confiner" "$shell" "$login" 2>/dev/null &)
identify "$pid" && echo "$identity" >identity
mark started "$pid" "$now"
grep -qsE '^KillUserProcesses *= *(yes|true|on|1)' /etc/systemd/logind.conf /etc/systemd/logind.conf.d/*.conf && mark doomed
exit 0
