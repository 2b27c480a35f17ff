# Tells a timer the verdict, and prints what it made of that.
# input box: the timer's directory
# input verdict: keep, hold or revert; alive to have it go on waiting; none only to look for it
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
