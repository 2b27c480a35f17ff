# shellcheck shell=sh disable=SC2154 # The daemon sets the variables.
# Tells the timer in $box the $verdict, and prints what it made of that. With "alive", it only
# tells the timer to go on waiting.
. lib/prelude.sh

[ -d "$box" ] || exit
mark found
case $verdict in
alive) mkdir -p "$box/verdicts/alive" ;;
keep | hold | revert)
  ln -sn "$verdict" "$box/verdicts/verdict" 2>/dev/null
  [ -L "$box/verdicts/verdict" ] || exit
  until [ -f "$box/outcome" ]; do sleep 0.05 2>/dev/null || sleep 1; done
  read -r outcome <"$box/outcome"
  mark outcome "$outcome" && tail -n 3 "$box/words"
  ;;
esac
