# Restores one asset, and keeps what that replaces in a checkpoint of its own.
# input undoing: the ID.MILLISECONDS of its checkpoint
# input asset: its number there
# input now: the state in which it was seen
. lib/prelude.sh
. lib/changing/keep_asset.sh

# What an undo replaces is kept whatever the budget says.
keep_present() {
  budget_kb=$((1 << 40)) used_kb=0 room_kb=$((1 << 40)) number=1
  if ! keep_asset; then
    echo "error: what is there now could not be saved first (${said:-$obstacle})" >&2
  elif [ "$was" != "$now" ]; then
    echo 'error: it has changed meanwhile' >&2
  else
    return 0
  fi
  false
}

# Talks to the kind, which reads our output and answers on descriptor 4. It says "ready" once nothing else can
# write, gets "go" and the copy, and says "restored" at its end. Descriptor 5 takes our own marks.
converse() {
  print_request "was=$(quoted "$wanted") now=$(quoted "$now") notes=$(quoted "$(cat "$saved.notes" 2>/dev/null)"); restore"
  read -r line <&4 && [ "$line" = ready ] && keep_present </dev/null >&5 || return
  echo go
  [ ! -f "$saved.copy" ] || cat "$saved.copy"
  exec >&-
  ! grep -x restored <&4 >/dev/null || true >"$saved.done"
}

trap '' TERM HUP PIPE
umask 077
take_lock "undo-${undoing%%.*}" 0 none undo
answers=$locks/.ssh-mcp-answers.$checkpoint_name
trap 'rm -f "$lock" "$answers"' EXIT
{ find_checkpoint "$undoing" && [ ! -e "$checkpoint/undone" ] && [ ! -e "$checkpoint/$asset.done" ]; } || { mark gone && exit; }
for other in "$store/${undoing%%.*}".*.*; do true >"$other/undoing"; done 2>/dev/null
saved=$checkpoint/$asset
way=$(cat "$checkpoint/0.route") && eval "$way" && IFS= read -r name <"$saved.name" && IFS= read -r wanted <"$saved.was" || exit
make_checkpoint '' && printf '%s\n' "$way" >"$checkpoint/0.route" && mkfifo "$answers" || exit
begin_route
exec 5>&1
# shellcheck disable=SC2094 # It is a named pipe.
complaints=$({ converse 4<"$answers" | run_as "${user?}" >"$answers" 5>&-; } 2>&1)
if [ -f "$saved.done" ]; then mark restored; else explain "$complaints" && mark unrestored && printf %s "$said"; fi
find_checkpoint "$checkpoint_name"
base=$checkpoint/1
[ ! -f "$base.state" ] || seal_asset false
close_checkpoint
mark end
