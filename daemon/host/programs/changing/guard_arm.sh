# Starts the guard's timer, and waits until that has saved what it would put back.
# input token: a name for this guard
# input login_uid: the user who gives the verdict
# input timer: the text of the timer's script
#
# The login may write in `verdicts` of the guard's directory, so that it can give its verdict even if
# sudo no longer works. The timer writes `armed`, and in the end `report` and `outcome`.
. lib/prelude.sh
. lib/guard/base.sh

# shellcheck disable=SC3067 # Every shell has -O.
is_ours() { [ -O "$1" ] && [ ! -L "$1" ]; }

refuse() { mark refused && printf '%s\n' "$1" && exit 1; }

umask 022
if is_ours /; then
  base=$root_base
else
  # The change may close the home itself.
  base=${TMPDIR:-/tmp}/ssh-mcp-guard-$login_uid
  mkdir -m 700 "$base" 2>/dev/null
  is_ours "$base" || { base=$HOME/.ssh-mcp/guard && (umask 077 && mkdir -p "$base"); }
fi
box=$base/$token

microseconds=$(sed -n 's/^USEC=//p' /run/systemd/shutdown/scheduled 2>/dev/null)
if [ -n "$microseconds" ] && [ $((microseconds / 1000000 - $(date +%s))) -lt 900 ]; then
  refuse 'the host is about to shut down, which shutdown -c cancels'
fi

mkdir -p "$base" && mkdir "$box" && echo $$ >"$box/pid" || exit
trap 'rm -rf "$box"' EXIT
tries=0
until ln -sn "$token" "$base/pending" 2>/dev/null; do
  if [ $((tries += 1)) -gt 20 ] || ! outwait_pending "$base"; then refuse 'another guarded change is pending on this host'; fi
  is_pending "$base" || rm -f "$base/pending"
done
find "$base"/*/outcome -mtime +6 2>/dev/null | while read -r old; do rm -rf "${old%/*}"; done

mkdir -m 700 "$box/verdicts" && chown "$login_uid" "$box/verdicts" || exit
(umask 077 && printf '%s\n' "$timer" >"$box/timer.sh") || exit
set -- /bin/sh "$box/timer.sh"
# A unit of its own outlives the login's session, and a restart of sshd.
if is_ours / && [ -d /run/systemd/system ] && systemd-run --quiet --unit "ssh-mcp-guard-$token" -p KillMode=process "$@"; then
  true
elif has setsid; then
  setsid "$@" </dev/null >/dev/null 2>&1 &
else
  nohup "$@" </dev/null >/dev/null 2>&1 &
fi
give_up_at=$(($(date +%s) + 60))
until [ -e "$box/armed" ]; do
  [ ! -e "$box/outcome" ] || refuse "$(tail -n 3 "$box/words")"
  [ "$(date +%s)" -lt "$give_up_at" ] || refuse 'its timer did not start'
  pause
done
trap - EXIT
mark armed && printf %s "$box"
