# Waits on the host for the verdict on a change, and puts the saved state back unless that is
# "keep" or "hold".
. lib/prelude.sh
. lib/changing/login_areas.sh

box=$1 seconds=$2 login_home=$3 deferred=$4
base=${box%/*} rejected=$box/rejected
trap '' HUP PIPE
cd / && umask 022 && exec >"$box/words" 2>&1 || exit
echo $$ >"$box/pid" && true >"$box/armed"

deadline=$(($(date +%s) + seconds + 1))
until [ -L "$box/verdicts/verdict" ] || [ "$(date +%s)" -ge "$deadline" ]; do
  # The daemon makes this for as long as the change runs and the host can be reached.
  ! rmdir "$box/verdicts/alive" 2>/dev/null || deadline=$(($(date +%s) + seconds + 1))
  sleep 0.1 2>/dev/null || sleep 1
done
# Only one link of this name can be made, so the daemon and the timer cannot both decide.
ln -sn revert "$box/verdicts/verdict" 2>/dev/null

case $(readlink "$box/verdicts/verdict") in
keep) outcome=kept ;;
hold) outcome=kept deferred='sshd firewall' ;;
*) outcome=reverted ;;
esac
[ -d "$base/before-reload" ] || mkdir -m 700 "$base/before-reload"
[ "$outcome" = kept ] || mkdir -m 700 "$rejected"
for state in "$box"/state/*; do
  area=${state##*/}
  [ "$outcome" = kept ] || restore_area "$area" "$login_home" "$state" "$rejected" || outcome=failed
  rm -rf "${base:?}/before-reload/$area"
  case "$outcome $deferred " in "kept"*" $area "*) touch "$state" && mv "$state" "$base/before-reload/" ;; esac
done
[ "$outcome" = failed ] || rm -rf "$box/state"
echo "$outcome" >"$box/outcome~" && mv "$box/outcome~" "$box/outcome"
