# Passes words on to a timer, a line each, and prints what it made of the verdict.
# input box: the timer's directory
#
# The words are `alive` to have it go on waiting, `ended` once the change is over, and the verdicts
# `keep`, `hold` and `revert`. This starts before the change, after which no new shell may start.
. lib/prelude.sh
. lib/guard/base.sh

[ -d "$box" ] || exit
mkdir -p "$box/verdicts/reached"
mark ready
while read -r word; do
  case $word in
  alive) mkdir -p "$box/verdicts/alive" ;;
  ended)
    mkdir -p "$box/verdicts/ended" && rm -rf "$box/verdicts/running"
    # The timer takes the sign away once the change is in force.
    while [ -d "$box/verdicts/ended" ] && is_pending "${box%/*}"; do mark waiting && pause; done
    mark settled
    ;;
  keep | hold | revert)
    ln -sn "$word" "$box/verdicts/verdict" 2>/dev/null
    [ -L "$box/verdicts/verdict" ] || exit
    mark heard
    until [ -f "$box/outcome" ]; do pause; done
    read -r outcome <"$box/outcome"
    mark outcome "$outcome" && cat "$box/report"
    mark words && tail -n 3 "$box/words"
    exit
    ;;
  esac
done
