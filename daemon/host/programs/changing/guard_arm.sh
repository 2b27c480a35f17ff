# Saves the state of the areas "$@", and starts a timer that puts it back.
# input token: a name for this guard
# input seconds: how long the timer waits after it last heard from the daemon
# input deferred: the areas whose change counts only at a later reload
# input login_uid: the user who gives the verdict
# input login_home: that user's home
# input timer: the text of the timer's script
#
# The guard's directory holds the saved state, and `verdicts`, in which the login may write, so that
# it can give its verdict even if sudo no longer works. The timer writes `outcome`.
. lib/prelude.sh
. lib/changing/login_areas.sh

exec 2>&1
# shellcheck disable=SC3067 # Every shell has -O.
if [ -O / ]; then base=/var/run/ssh-mcp-guard; else base=$HOME/.ssh-mcp/guard; fi
box=$base/$token
(umask 077 && mkdir -p "${base%/*}") && umask 022 && mkdir -p "$base" || exit

is_pending() {
  other=$base/$(readlink "$base/pending")
  [ ! -e "$other/outcome" ] && read -r pid 2>/dev/null <"$other/pid" && kill -0 "$pid" 2>/dev/null
}

mkdir "$box" && echo $$ >"$box/pid" || exit
trap 'rm -rf "$box"' EXIT
tries=0
until ln -sn "$token" "$base/pending" 2>/dev/null; do
  [ $((tries += 1)) -le 20 ] || { mark busy && exit 1; }
  if is_pending; then sleep 1; else rm -f "$base/pending"; fi
done
find "$base"/*/outcome -mtime +6 2>/dev/null | while read -r old; do rm -rf "${old%/*}"; done

mkdir -m 700 "$box/state" "$box/verdicts" && chown "$login_uid" "$box/verdicts" || exit
for area; do
  # What was saved before a change that awaits its reload is still the last state that worked.
  if [ -d "$base/before-reload/$area" ] && ! is_outdated "$area" "$login_home" "$base/before-reload/$area"; then
    cp -a "$base/before-reload/$area" "$box/state/$area" || exit
    [ "$area" != firewall ] || save_rules "$box/state/$area" || exit
  else
    save_area "$area" "$login_home" "$box/state/$area" || exit
  fi
done

printf '%s\n' "$timer" >"$box/timer.sh" || exit
set -- /bin/sh "$box/timer.sh" "$box" "$seconds" "$login_home" "$deferred"
# A unit of its own outlives the login's session, and a restart of sshd.
# shellcheck disable=SC3067
if [ -O / ] && [ -d /run/systemd/system ] && systemd-run --quiet --unit "ssh-mcp-guard-$token" -p KillMode=process "$@"; then
  true
elif has setsid; then
  setsid "$@" </dev/null >/dev/null 2>&1 &
else
  nohup "$@" </dev/null >/dev/null 2>&1 &
fi
tries=0
until [ -e "$box/armed" ]; do
  [ $((tries += 1)) -le 250 ] || { echo 'its timer did not start' && exit 1; }
  sleep 0.02 2>/dev/null || sleep 1
done
trap - EXIT
mark armed && printf %s "$box"
