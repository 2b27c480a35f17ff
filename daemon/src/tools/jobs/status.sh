# shellcheck shell=sh disable=SC2154 # look.sh sets $state.
# $1 is the job's folder; then "tail", or "from" with an offset and a number of bytes.
look "$1"
describe
[ -f "$1/output.log" ] || exit 0
if [ "$2" = tail ]; then
  mark output
  tail -c 4096 "$1/output.log"
else
  size=$(wc -c <"$1/output.log") || exit
  mark output "$((size))"
  [ "$3" -ge "$size" ] || tail -c "+$(($3 + 1))" "$1/output.log" 2>/dev/null | head -c "$4"
fi
